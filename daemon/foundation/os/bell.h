// Wakes one thread. A ring is remembered until it is heard, so none is missed.
#pragma once

#include <chrono>
#include <condition_variable>
#include <utility>

#include "base/mutex.h"

namespace weir::os {

class Bell {
 public:
  void ring() {
    {
      const MutexLock lock(mutex_);
      if (std::exchange(rung_, true)) {
        return;
      }
    }
    changed_.notify_one();
  }

  // These say whether it rang.
  bool wait_until(std::chrono::steady_clock::time_point deadline) {
    MutexLock lock(mutex_);
    while (!rung_ && changed_.wait_until(lock.native(), deadline) != std::cv_status::timeout) {
    }
    return std::exchange(rung_, false);
  }
  bool wait_for(std::chrono::microseconds at_most) {
    return wait_until(std::chrono::steady_clock::now() + at_most);
  }

 private:
  Mutex mutex_;
  std::condition_variable changed_;
  bool rung_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace weir::os
