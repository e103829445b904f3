// How the daemon is doing, in one struct. status.cpp has the one table of its fields, from which
// `status --json`, `$health`, the columns of `weir status` and the metrics follow.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/drop.h"
#include "base/json_writer.h"
#include "base/time.h"
#include "delivery/status.h"
#include "durability/alarm_log_writer.h"
#include "durability/status.h"
#include "engine/stats.h"
#include "failover/status.h"
#include "input/losses.h"
#include "input/quarantine.h"
#include "store/outbox.h"
#include "table/read.h"

namespace weir::service {

// Counts run from the start of the daemon, but the engine's from the start of its state.
struct DaemonStatus {
  Stamp now;
  Duration uptime = 0;
  bool ready = false;
  std::vector<delivery::SinkStatus> sinks;
  std::uint64_t backlog_bytes = 0;  // Input waiting for the engine.
  Duration backlog_age = 0;         // How far the engine is behind.
  bool input_paused = false;        // More waits at the brokers.
  std::uint64_t overloads = 0;
  std::uint64_t redeliveries = 0;
  std::uint64_t ids_evicted = 0;  // Of inputs' messages, before their time was over.
  std::uint64_t commands_done = 0;
  std::uint64_t commands_refused = 0;  // On a `command_topic`.
  store::Outbox::Counts outputs;       // Of all sinks.
  durability::DiskStatus disk;
  durability::AlarmLogStatus alarm_log;
  std::vector<input::Loss> losses;  // That nobody has dismissed.
  std::vector<table::Problem> table_problems;
  std::vector<input::QuarantineStatus> quarantines;
  std::vector<std::string> plugin_refusals;  // Of files whose earlier version keeps running.
  bool file_is_refused = false;              // The configuration, when it was last read.
  std::optional<failover::NodeStatus> failover;
  engine::Stats engine;

  // Everywhere in the daemon.
  DropCounts drops() const;
};

// The part of an earlier status that has the same name as `part`, or one with nothing counted.
template <typename Part>
Part namesake(const std::vector<Part>& earlier, const Part& part) {
  const auto found = std::ranges::find(earlier, part.name, &Part::name);
  return found == earlier.end() ? Part() : *found;
}

// A field is left out of each place for which it has no name.
struct StatusField {
  std::string_view name;    // In `status --json`.
  std::string json;         // Its value; empty if it has none at present.
  std::string_view health;  // In `$health`.
  std::string_view column;  // Its heading in `weir status`, as `cli::Table` takes it.
  std::string_view metric;  // A counter's ends in `_total`.
  std::string_view help;    // The metric's.
};

struct StatusPart {
  std::string_view name;  // Of an object or a list in `status --json`; empty for the whole.
  std::vector<StatusField> fields;
};

// For those who read `status --json`. The fields' values mean nothing.
std::vector<StatusPart> status_parts();

// Writes members of an object. Rates run from `earlier`. Without it the status is a snapshot's, and
// whatever only a running daemon knows is left out.
void write_status(const DaemonStatus& status, const DaemonStatus* earlier, JsonWriter& json);

// The payload of a `$health` record.
std::string health_json(const DaemonStatus& status);

}  // namespace weir::service
