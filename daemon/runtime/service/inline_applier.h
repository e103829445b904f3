// Lets the thread that has received a reading apply it too, while the engine's own thread rests.
// Waking that thread costs many times as much as a usual reading does, and delays an alert.
//
// The receiving thread has brokers to attend to, so it gives the engine at most an eighth of its
// time. Beyond that, and for whatever is no plain reading, it wakes the engine's thread. The two
// never use the engine at once: one holds the mutex to apply, and the other takes it to wake up.
#pragma once

#include <atomic>
#include <ctime>
#include <functional>

#include "base/mutex.h"
#include "base/time.h"
#include "mqtt/receiver.h"
#include "os/bell.h"

namespace weir::service {

class InlineApplier {
 public:
  // `apply` is as Core::apply_readings. The bell wakes the engine's thread.
  InlineApplier(std::function<Duration()> apply, os::Bell& bell);

  // For the engine's thread, which lends the engine for as long as it waits here for the bell.
  void rest(Duration at_most);

  // The rest is for any thread.
  // Sees to it that one of the two threads applies the reading.
  void on_reading();
  // For how long slow readings have kept the receiving thread from the brokers since the last call.
  Duration take_delay();
  // Whether the receiving thread is applying, and has used the CPU since the last call. One thread
  // at a time.
  bool is_working();

 private:
  void apply_or_wake();
  // Returns whether the engine's thread may rest on.
  bool try_to_apply();

  const std::function<Duration()> apply_;
  os::Bell& bell_;

  // All times are monotonic.
  Mutex mutex_;
  Time rests_until_ ABSL_GUARDED_BY(mutex_) = kFirstTime;
  Time paid_at_ ABSL_GUARDED_BY(mutex_) = kFirstTime;  // When the time spent is down to its share.

  std::atomic<Time> applying_since_ = kNever;  // Or since `take_delay` last counted it.
  std::atomic<Duration> delay_ = 0;
  std::atomic<clockid_t> cpu_clock_ = CLOCK_THREAD_CPUTIME_ID;  // The receiving thread's.
  timespec cpu_used_{};

  mqtt::Errand errand_{[this] { apply_or_wake(); }};  // Last, as it calls back until it ends.
};

}  // namespace weir::service
