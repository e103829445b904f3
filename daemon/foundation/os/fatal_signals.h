// The signals by which a process learns of its own crash.
#pragma once

#include <array>
#include <csignal>
#include <string_view>

namespace weir::os {

inline constexpr std::array kFatalSignals = {SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
                                             SIGABRT, SIGTRAP, SIGSYS};

// Such as "SIGSEGV".
std::string_view name_of_signal(int number);

// Gives the calling thread a stack for signal handlers, so that they also run when its own has
// overflowed. Calling it again does nothing.
void provide_signal_stack();

}  // namespace weir::os
