#include "os/stall_detector.h"

#include <pthread.h>

#include <chrono>
#include <utility>

#include "os/clocks.h"

namespace weir::os {
namespace {

constexpr Duration kShortestStall = 2 * StallDetector::kWakeEvery;

}  // namespace

StallDetector::StallDetector(std::function<void()> on_wake)
    : last_awake_(monotonic_now()), thread_([this, tell = std::move(on_wake)] {
        while (!stop_.wait_for(std::chrono::microseconds(kWakeEvery))) {
          stalled_ += end_gap(monotonic_now());
          tell();
        }
      }) {
  pthread_setname_np(thread_.native_handle(), "weir-watch");
}

StallDetector::~StallDetector() {
  stop_.ring();
  thread_.join();
}

Duration StallDetector::take() {
  const Time now = monotonic_now();
  const Duration latest = now - last_awake_ >= kShortestStall ? end_gap(now) : 0;
  return latest + (stalled_ > 0 ? stalled_.exchange(0) : 0);
}

Duration StallDetector::end_gap(Time now) {
  const Duration gap = now - last_awake_.exchange(now);
  return gap >= kShortestStall ? gap : 0;
}

}  // namespace weir::os
