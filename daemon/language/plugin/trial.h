// Tries code that loads plugins in a child process, where a crash or an endless loop harms nothing.
#pragma once

#include <functional>
#include <string>

#include "base/result.h"

namespace weir::plugin {

// How a plugin's code ended a process: with a signal's number, or as one of these.
inline constexpr int kEndlessLoop = -1;
inline constexpr int kCalledExit = -2;

// Such as "crashed with SIGSEGV".
std::string describe_ending(int ending);

// Runs `load` in a copy of this process, and fails if that does not survive it. The error names the
// plugin or model. Whatever else `load` does is lost with the copy, so the caller runs it again. If
// no copy can be made, it succeeds.
Status try_in_child(const std::function<void()>& load);

}  // namespace weir::plugin
