// Everything that two nodes must agree on to make the same outputs of the same inputs, part by
// part, so that a difference can be named.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "plan/plan.h"

namespace weir::failover {

struct Manifest {
  std::uint32_t format = 0;                    // Of the state that the node writes.
  std::map<std::string, std::uint64_t> parts;  // Hashes, by names such as `pipelines.too_warm`.

  bool operator==(const Manifest&) const = default;
};

// Leaves out what is a node's own: `state`, its name, logins, and where its plugins lie. The plan
// must have `failover`.
Manifest manifest_of(const plan::Plan& plan);

// Why a node cannot follow a leader; empty if it can.
std::string differences(const Manifest& follower, const Manifest& leader);

}  // namespace weir::failover
