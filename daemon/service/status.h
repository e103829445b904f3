// How the daemon is doing, in one struct. `$health` is made from it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/drop.h"
#include "base/time.h"
#include "delivery/trouble.h"
#include "engine/stats.h"
#include "failover/status.h"
#include "mqtt/grant.h"
#include "service/losses.h"
#include "service/quarantine.h"
#include "service/snapshot_policy.h"
#include "store/outbox.h"
#include "table/read.h"

namespace weir::service {

struct SessionStatus {
  std::uint64_t losses = 0;  // How often the broker was found to have forgotten it.
  mqtt::Grant grant;
};

// A broker, a plugin's output or the history. What users see lists them all as `brokers`.
struct SinkStatus {
  std::string name;
  std::string url;  // Empty for one that is gone from the file, but still has outputs.
  // A broker's subscriptions stand; any other sink works.
  bool connected = false;
  store::Outbox::Counts outputs;
  store::OutputLoss loss;
  delivery::Trouble trouble;

  // The rest is a broker's.
  bool is_broker = false;
  std::string problem;  // Why it is not connected; or else a subscription that it refused.
  std::uint64_t received = 0;
  SessionStatus session;
};

struct DiskStatus {
  std::string problem;  // Empty while all is well.
  std::optional<std::uint64_t> free_bytes;
  std::uint64_t journal_bytes = 0;
  std::uint64_t bytes_written = 0;
  std::uint64_t snapshots = 0;
  std::optional<Duration> snapshot_age;
  MissedLimits missed;
};

// Counts run from the start of the daemon, but the engine's from the start of its state.
struct DaemonStatus {
  Stamp now;
  Duration uptime = 0;
  bool ready = false;
  std::vector<SinkStatus> sinks;
  std::uint64_t backlog_bytes = 0;  // Input waiting for the engine.
  Duration backlog_age = 0;         // How far the engine is behind.
  bool input_paused = false;        // More waits at the brokers.
  std::uint64_t overloads = 0;
  std::uint64_t redeliveries = 0;
  std::uint64_t commands_done = 0;
  std::uint64_t commands_refused = 0;  // On a `command_topic`.
  store::Outbox::Counts outputs;       // Of all sinks.
  DiskStatus disk;
  std::vector<Loss> losses;  // That nobody has dismissed.
  std::vector<table::Problem> table_problems;
  std::vector<QuarantineStatus> quarantines;
  std::vector<std::string> plugin_refusals;  // Of files whose earlier version keeps running.
  std::optional<failover::NodeStatus> failover;
  engine::Stats engine;

  // Everywhere in the daemon.
  DropCounts drops() const;
};

// The payload of a `$health` record.
std::string health_json(const DaemonStatus& status);

}  // namespace weir::service
