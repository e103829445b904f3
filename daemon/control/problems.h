// What is wrong with a daemon, and what to do about it, in plain words.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "host/host.h"
#include "service/status.h"

namespace weir::control {

inline constexpr auto kProblemSeverities =
    std::to_array<std::string_view>({"info", "warning", "error"});

struct Problem {
  host::Severity severity = host::Severity::kWarning;
  std::string_view code;  // For programs.
  std::string subject;    // Such as `broker main`.
  std::string message;
  std::string advice;
};

// The gravest first. A count that has not risen since `before` is only information.
std::vector<Problem> find_problems(const service::DaemonStatus& now,
                                   const service::DaemonStatus& before);

// The part of an earlier status that has the same name as `part`, or one with nothing counted.
template <typename Part>
Part namesake(const std::vector<Part>& earlier, const Part& part) {
  const auto found = std::ranges::find(earlier, part.name, &Part::name);
  return found == earlier.end() ? Part() : *found;
}

}  // namespace weir::control
