// What is wrong with a daemon, and what to do about it, in plain words.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "host/host.h"
#include "service/status.h"

namespace weir::service {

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
std::vector<Problem> find_problems(const DaemonStatus& now, const DaemonStatus& before);

}  // namespace weir::service
