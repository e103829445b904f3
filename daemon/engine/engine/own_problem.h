// News of one of the daemon's own problems, which is a record for the alert `$weir`.
#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace weir::engine {

struct OwnProblem {
  static constexpr std::string_view kEnded = "ended";

  std::string_view code;
  std::string_view subject;
  std::string_view level = kEnded;  // Or `warning` or `error`, as in `weir status`.
  std::string_view text;
  std::string_view advice;
};

// The key of `$weir`.
struct ProblemKey {
  std::string code;
  std::string subject;

  auto operator<=>(const ProblemKey&) const = default;
};

}  // namespace weir::engine
