// How the daemon runs, as opposed to what it computes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"

namespace weir::plan {

inline constexpr std::uint64_t kKiB = 1024;
inline constexpr std::uint64_t kMiB = 1024 * kKiB;

enum class MqttVersion : std::uint8_t { kFiveOrOlder, kFive, kThreeOneOne };

// Paths are absolute. Empty text means not given.
struct Broker {
  std::string name = "default";
  std::string url = "mqtt://localhost:1883";  // Holds no user or password.
  std::string client_id;
  std::string username;
  std::string password;
  std::string password_file;  // Read when connecting.
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  MqttVersion version = MqttVersion::kFiveOrOlder;
  std::string status_topic;
  std::string command_topic;
  std::optional<double> rate;  // The most messages to publish in a second.

  bool operator==(const Broker&) const = default;
};

struct State {
  std::uint64_t journal = 256 * kMiB;  // 0 for `false`.
  Duration sync = 5 * kSecond;         // 0 for `always`.
  Duration recover_within = 2 * kSecond;
  std::optional<std::uint64_t> write_budget;  // Bytes a day.
  std::optional<Duration> snapshot_every;     // None for `auto`.

  bool operator==(const State&) const = default;
};

struct Limits {
  std::uint64_t payload = kMiB;
  std::size_t depth = 64;
  std::uint64_t queue = 64 * kMiB;
  std::uint64_t memory = 256 * kMiB;

  bool operator==(const Limits&) const = default;
};

struct Failover {
  std::string topic;
  std::string broker;  // Its name.
  std::string node;    // Empty if not given.
  Duration timeout = 3 * kSecond;

  bool operator==(const Failover&) const = default;
};

}  // namespace weir::plan
