// Turns a stretch of a simulation into an entry for `tests:`.
#pragma once

#include <span>
#include <string>

#include "console/capture.h"

namespace weir::console {

// YAML, indented for a list under `tests:`. It expects what `plan` publishes for `messages` up to
// `until`. There must be a message.
Result<std::string> test_entry(const std::shared_ptr<const plan::Plan>& plan,
                               std::span<const Arrived> messages, Time until,
                               const std::string& name);

}  // namespace weir::console
