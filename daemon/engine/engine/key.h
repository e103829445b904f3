// All that a pipeline keeps for one key: one look-up finds the clock and every step's state.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/json_writer.h"
#include "base/kept.h"
#include "engine/key_clock.h"
#include "engine/senders.h"
#include "plan/steps.h"
#include "steps/step.h"

namespace weir::engine {

class Pipeline;

struct Key {
  KeyClock clock;
  std::unique_ptr<Senders> senders;  // Null unless the pipeline's keys can have several.
  Duration stepped = 0;  // How far the wall clock was stepped since the device last agreed with it.
  Moment data = Moment::dawn();  // The data clock that the steps last saw; it never falls.
  steps::Due due;                // The earliest of all its steps. It may be too early.
  Time heard = 0;                // The listening time of its last record.
  absl::InlinedVector<std::unique_ptr<steps::StepState>, 2> states;
  KeptValues values;  // The key fields, as its first record had them.

  Moment armed = Moment::never();  // Its entry in the timer queue: never later than it is due.
  std::uint32_t timer_index = 0;
  std::uint32_t bytes = 0;   // Reserved of `limits.memory`.
  std::uint8_t changes = 0;  // Since it was last measured; a large payload counts for several.
  bool unsaved = true;
  bool stored = false;

  Pipeline* pipeline = nullptr;
  std::uint64_t number = 0;  // Keys are numbered as they are made.
  std::string id;
};

// Appends one value of a key to its id. Values are compared as text, and null is a value.
void append_key_id(std::string& id, Value value);

// The values joined by `/`, for people.
std::string key_label(std::span<const Value> values);
// Writes an object of the key's fields.
void describe_key(std::span<const plan::Assignment> fields, std::span<const Value> values,
                  JsonWriter& json);
// `selector` is a label, or some of the fields as `name=value,name=value`.
bool key_matches(std::span<const plan::Assignment> fields, std::span<const Value> values,
                 std::string_view selector);

}  // namespace weir::engine
