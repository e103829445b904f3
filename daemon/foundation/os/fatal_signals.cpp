#include "os/fatal_signals.h"

#include <algorithm>
#include <cstddef>
#include <memory>

namespace weir::os {
namespace {

class SignalStack {
 public:
  SignalStack() {
    stack_t present{};
    // A sanitizer brings its own.
    if (::sigaltstack(nullptr, &present) == 0 && (present.ss_flags & SS_DISABLE) != 0) {
      memory_ = std::make_unique_for_overwrite<Memory>();
      const stack_t stack{.ss_sp = memory_->data(), .ss_flags = 0, .ss_size = memory_->size()};
      ::sigaltstack(&stack, nullptr);
    }
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() {
    if (memory_) {
      const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
      ::sigaltstack(&none, nullptr);
    }
  }

 private:
  using Memory = std::array<std::byte, std::size_t{64} << 10>;

  std::unique_ptr<Memory> memory_;
};

}  // namespace

std::string_view name_of_signal(int number) {
  constexpr std::array<std::string_view, kFatalSignals.size() + 1> kNames = {
      "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP", "SIGSYS", "a signal"};
  return kNames[static_cast<std::size_t>(std::ranges::find(kFatalSignals, number) -
                                         kFatalSignals.begin())];
}

void provide_signal_stack() { thread_local const SignalStack stack; }

}  // namespace weir::os
