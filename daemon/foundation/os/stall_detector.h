// Notices when the whole process did not run: it was stopped, swapped out, or its virtual machine
// was paused. A thread that should wake twice a second finds that it has overslept.
#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "base/time.h"
#include "os/bell.h"

namespace weir::os {

class StallDetector {
 public:
  static constexpr Duration kWakeEvery = 500 * kMillisecond;

  // The thread calls `on_wake` each time, so that other regular work needs no wake-up of its own.
  explicit StallDetector(std::function<void()> on_wake);
  StallDetector(const StallDetector&) = delete;
  StallDetector& operator=(const StallDetector&) = delete;
  ~StallDetector();

  // The length of the stalls since the last call. It includes one that has only just ended, which
  // the thread may not have woken from yet. Any thread may call.
  Duration take();

 private:
  Duration end_gap(Time now);

  std::atomic<Time> last_awake_;
  std::atomic<Duration> stalled_ = 0;
  Bell stop_;
  std::thread thread_;
};

}  // namespace weir::os
