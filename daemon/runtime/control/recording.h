// Captures of what the pipelines were given: no redeliveries, and no commands.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "input/input.h"

namespace weir::control {

// Without its newline.
std::string capture_line(Stamp now, const input::MessageInput& message);

struct Excerpt {
  std::optional<Time> trimmed_to;  // Where the journal begins, if it has lost some of the stretch.
  std::uint64_t missing = 0;       // Inputs within the stretch that could not be read.
};

// Gives `take` the line of each journalled message from the wall time `since` on, until it returns
// false. It needs no daemon, and does not disturb one.
Result<Excerpt> record_journal(const std::string& state_folder, Time since,
                               const std::function<bool(std::string_view)>& take);

}  // namespace weir::control
