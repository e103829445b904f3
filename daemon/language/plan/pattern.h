// The step `pattern`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/time.h"

namespace weir::plan {

// Which other attempts a match ends: those begun before the record that it skips to.
enum class Skip : std::uint8_t { kPastLast, kToNext, kToFirstOf, kToLastOf };

struct PatternRules {
  std::optional<Duration> within;
  bool strict = false;
  Skip skip = Skip::kPastLast;  // `overlap` is kToNext. The last two need `strict`.
  std::size_t max_attempts = 1000;
};

struct PatternProgram;

struct Pattern {
  std::shared_ptr<const PatternProgram> program;
};

}  // namespace weir::plan
