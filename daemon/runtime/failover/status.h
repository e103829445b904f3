// How a node of a pair is doing, for `status` and `$health`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace weir::failover {

enum class Role : std::uint8_t { kActive, kStandby, kJoining, kWaiting, kRefused };

std::string_view name_of(Role role);

struct NodeStatus {
  Role role = Role::kWaiting;
  std::string node;
  std::string peer;  // Empty unless the other node has been heard lately.
  std::uint64_t epoch = 0;
  bool in_step = false;  // The standby could take over now, and lose nothing.
  // How far it is behind, while it follows.
  std::optional<Duration> lag;
  std::uint64_t lag_inputs = 0;
  std::string problem;  // Why it is not in step.
};

}  // namespace weir::failover
