// How the state folder is doing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"

namespace weir::durability {

// The limits that cannot be kept at present.
struct MissedLimits {
  bool write_budget = false;
  bool recover_within = false;

  bool operator==(const MissedLimits&) const = default;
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

}  // namespace weir::durability
