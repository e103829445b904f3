#include "input/stamp_clock.h"

#include <algorithm>
#include <cstdlib>

namespace weir::input {
namespace {

// NTP slews both clocks alike, and steps only for errors above 128 ms.
constexpr Duration kSmallestStep = 100 * kMillisecond;
// A longer time away is taken for a wrong clock, such as that of a run which began in 1970.
constexpr Duration kLongestAbsence = 365 * kDay;

Time bounded_wall(host::Host& host) { return std::clamp(host.wall(), kFirstTime, kLastTime); }

}  // namespace

StampClock::StampClock(host::Host& host, std::optional<Stamp> last) : host_(host) {
  const Time wall = bounded_wall(host);
  Time steady = wall;
  if (last) {
    const Duration away = wall - last->wall;
    steady = last->steady + (away > 0 && away <= kLongestAbsence ? away : 0);
  }
  steady_origin_ = steady - host.monotonic();
  wall_offset_ = wall - steady;
}

void StampClock::set(Stamp now) {
  steady_origin_ = now.steady - host_.monotonic();
  wall_offset_ = now.wall - now.steady;
}

Stamp StampClock::stamp() {
  Time now = steady();
  const auto is_step = [&](Time wall) {
    return std::abs(wall - now - wall_offset_) >= kSmallestStep;
  };
  if (is_step(bounded_wall(host_))) {
    // A thread that was preempted between its two readings would see the same, so read both again.
    now = steady();
    if (const Time wall = bounded_wall(host_); is_step(wall)) {
      wall_offset_ = wall - now;
    }
  }
  return {now, now + wall_offset_};
}

}  // namespace weir::input
