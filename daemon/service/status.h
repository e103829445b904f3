// How the daemon is doing, in one struct. `$health` is made from it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/drop.h"
#include "base/time.h"
#include "delivery/status.h"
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
  std::uint64_t commands_done = 0;
  std::uint64_t commands_refused = 0;  // On a `command_topic`.
  store::Outbox::Counts outputs;       // Of all sinks.
  durability::DiskStatus disk;
  std::vector<input::Loss> losses;  // That nobody has dismissed.
  std::vector<table::Problem> table_problems;
  std::vector<input::QuarantineStatus> quarantines;
  std::vector<std::string> plugin_refusals;  // Of files whose earlier version keeps running.
  std::optional<failover::NodeStatus> failover;
  engine::Stats engine;

  // Everywhere in the daemon.
  DropCounts drops() const;
};

// The payload of a `$health` record.
std::string health_json(const DaemonStatus& status);

}  // namespace weir::service
