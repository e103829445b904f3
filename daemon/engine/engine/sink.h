// Where the engine's effects go. What a call is given lives only until it returns.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/record.h"
#include "base/time.h"
#include "plan/plan.h"

namespace weir::engine {

struct Publication {
  std::string_view origin;  // The pipeline; or the source, for its rejects.
  const plan::Broker& broker;
  const plan::Output& output;
  std::string_view topic;  // Valid for MQTT.
  std::string_view payload;
  bool is_json = true;  // No template made the payload, and it is not empty.
  bool is_notice = false;
  bool retain = false;
  Stamp at;                    // When it was due, which can be before the input that brought it on.
  RecordHeader record;         // Of the record that it was made from.
  std::span<const Value> key;  // Empty for a reject.
  bool is_announcement = false;  // From an observer, beside the output's own message.
  // The same for all notices of one alert and key, or commands of one switch and key, through this
  // output.
  std::uint64_t alarm = 0;
  bool is_upkeep = false;   // No record made it: it erases or restores a retained notice.
  bool is_command = false;  // It replaces those of its `alarm` that still wait.
};

// An entry of the alarm log. The manual lists the events and their fields.
struct LogEvent {
  Time at = 0;  // On the gateway's wall clock.
  std::string_view event;
  std::span<const Member> fields;  // Those that are null are left out, and long ones are cut.
};

class Tracer;

class Sink {
 public:
  virtual ~Sink() = default;

  virtual void publish(const Publication& publication) = 0;
  // A line for the log. The engine bounds their rate, and makes outside text printable.
  virtual void warn(std::string_view message) = 0;
  // Appends to the alarm log. Call it while applying an input, also in a recovery: the same inputs
  // must give the same events, which is how each is stored exactly once.
  virtual void log(const LogEvent& /*event*/) {}
  // A record that left a tapped source or pipeline, as `{time, topic, record}`.
  virtual void tapped(std::string_view /*name*/, std::string_view /*json*/) {}
  // Who watches the engine work, if anyone. The answer may not change.
  virtual Tracer* tracer() { return nullptr; }
};

// The engine's state is a set of rows, each opaque bytes under an opaque name.
class StateSink {
 public:
  virtual ~StateSink() = default;

  virtual void put(std::string_view name, std::string_view bytes) = 0;
  virtual void erase(std::string_view name) = 0;
};

}  // namespace weir::engine
