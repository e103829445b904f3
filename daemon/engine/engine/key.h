// All that a pipeline keeps for one key: one look-up finds the clock and every step's state.
#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/json_writer.h"
#include "base/kept.h"
#include "engine/cohort.h"
#include "engine/key_clock.h"
#include "engine/senders.h"
#include "plan/steps.h"
#include "steps/step.h"

namespace weir::engine {

// A key's fields, as its first record had them, and its id. Most keys are one short text, which
// needs no memory beyond this object.
class KeyValues {
 public:
  KeyValues(std::span<const Value> values, std::string_view id);
  KeyValues(const KeyValues&) = delete;
  KeyValues& operator=(const KeyValues&) = delete;
  ~KeyValues();

  std::span<const Value> values() const {
    return is_short() ? std::span(&only_, 1) : kept_.values().subspan(1);
  }
  std::string_view id() const {
    return is_short() ? std::string_view(short_id_.data(), short_id_size_)
                      : kept_.values().front().as_text();
  }
  // Besides the object itself.
  std::size_t bytes() const { return is_short() ? 0 : kept_.bytes(); }

 private:
  bool is_short() const { return short_id_size_ > 0; }

  union {
    Value only_;       // A text borrows from the id.
    KeptValues kept_;  // The id, then the fields.
  };
  std::array<char, 15> short_id_{};
  std::uint8_t short_id_size_ = 0;
};

// A pipeline may have 100,000 of these, so the members are in the order that leaves no gaps.
struct Key {
  // What few keys have.
  struct Rare {
    std::unique_ptr<Senders> senders;
    Duration stepped = 0;
  };

  Key(std::span<const Value> fields, std::string_view id, std::uint64_t key_number)
      : values(fields, id), number(key_number) {}

  std::string_view id() const { return values.id(); }
  // Null unless the pipeline's keys can have several.
  Senders* senders() const { return rare ? rare->senders.get() : nullptr; }
  void set_senders(std::unique_ptr<Senders> senders);
  // How far the wall clock was stepped since the device last agreed with it.
  Duration stepped() const { return rare ? rare->stepped : 0; }
  void set_stepped(Duration stepped);
  Rare& ensure_rare();

  [[no_unique_address]] KeyClock clock;
  std::uint8_t changes = 0;  // Since it was last measured; a large payload counts for several.
  bool unsaved = true;
  bool stored = false;
  std::uint32_t timer_index = 0;  // Its entry in the timer queue is never later than it is due.
  std::uint32_t bytes = 0;        // Reserved of `limits.memory`.

  std::unique_ptr<Rare> rare;
  std::unique_ptr<Membership> membership;  // Null unless it may share its windows.
  Moment data = Moment::dawn();  // The data clock that the steps last saw; it never falls.
  steps::Due due;                // The earliest of all its steps. It may be too early.
  Time heard = 0;                // The listening time of its last record.
  absl::InlinedVector<std::unique_ptr<steps::StepState>, 2> states;
  KeyValues values;
  std::uint64_t number;  // Keys are numbered as they are made.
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
