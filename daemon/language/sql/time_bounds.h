// Reads a join's condition as limits on how far apart two records are in time. For sql/ only.
#pragma once

#include <cstddef>
#include <optional>

#include "sql/scope.h"

namespace weir::sql {

// The time of the table being joined, less that of `other`, is from `least` to `most`.
struct TimeBounds {
  std::optional<std::size_t> other;  // None for a bare `$time`: that of the record so far.
  std::optional<Duration> least;
  std::optional<Duration> most;
};

// None unless `condition` compares sums of durations, the time of the table `joined`, and that of
// one before it. A bare number is no duration, since a column of times may count in any unit.
std::optional<TimeBounds> read_time_bounds(const Node& condition, std::size_t joined,
                                           const Scope& scope, const Builder& builder);

}  // namespace weir::sql
