// A trace is a list of entries: what one record, or the clock, brought about for one key.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json_writer.h"
#include "base/time.h"

namespace weir::explain {

struct Line {
  enum class Kind : std::uint8_t {
    kReading,
    kRefresh,
    kCondition,
    kResult,  // The step hands something on,
    kHeld,    // or does not.
    kState,
    kPending,
    kRaised,
    kCleared,
    kPublished,
    kDropped,
  };

  Kind kind = Kind::kReading;
  std::string step;  // Such as `2 alert`; empty for what no step does.
  std::string text;
  std::string alert;  // If it concerns one.
  Time of = 0;        // For an alert's condition, the time of the record that was tested.
};

struct Entry {
  std::uint64_t number = 0;  // Counts from 1.
  Time at = 0;
  std::string origin;  // A pipeline, or a source that dropped a message.
  std::string key;     // Or that message's topic.
  std::vector<Line> lines;
};

// Writes members into an object that is open.
void write_entry(const Entry& entry, JsonWriter& json);

}  // namespace weir::explain
