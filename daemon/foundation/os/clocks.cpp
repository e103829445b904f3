#include "os/clocks.h"

#include <algorithm>
#include <chrono>

namespace weir::os {
namespace {

template <typename Clock>
Time microseconds_on() {
  const auto now = Clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

}  // namespace

Time wall_now() { return microseconds_on<std::chrono::system_clock>(); }

Time monotonic_now() { return microseconds_on<std::chrono::steady_clock>(); }

int milliseconds_until(Time deadline) {
  const Duration left = std::clamp<Duration>(deadline - monotonic_now(), 0, kDay);
  return static_cast<int>((left + kMillisecond - 1) / kMillisecond);
}

}  // namespace weir::os
