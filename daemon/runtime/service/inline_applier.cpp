#include "service/inline_applier.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "os/clocks.h"
#include "os/fatal_signals.h"

namespace weir::service {
namespace {

constexpr int kTimeShares = 8;
// The receiving thread may overdraw its share by this much, as it seems to when it is preempted.
constexpr Duration kLongestBurst = 10 * kMillisecond;
// A timer may be this late, which spares a wake-up where two readings of a clock differ.
constexpr Duration kTimerSlack = kMillisecond;
// A shorter absence from the brokers is not worth journalling.
constexpr Duration kShortestDelay = 250 * kMillisecond;

}  // namespace

InlineApplier::InlineApplier(std::function<Duration()> apply, os::Bell& bell)
    : apply_(std::move(apply)), bell_(bell) {}

void InlineApplier::rest(Duration at_most) {
  MutexLock lock(mutex_);
  rests_until_ = os::monotonic_now() + at_most;
  lock.unlock();
  bell_.wait_for(std::chrono::microseconds(at_most));
  lock.lock();
  rests_until_ = kFirstTime;
}

void InlineApplier::on_reading() {
  if (!errand_.request()) {
    bell_.ring();
  }
}

void InlineApplier::apply_or_wake() {
  if (!try_to_apply()) {
    bell_.ring();
  }
}

bool InlineApplier::try_to_apply() {
  const MutexLock lock(mutex_);
  const Time began = os::monotonic_now();
  if (began >= rests_until_ || paid_at_ > began + (kTimeShares * kLongestBurst)) {
    return false;
  }
  os::provide_signal_stack();  // So that a crash here is noted, as on the engine's thread.
  clockid_t cpu_clock{};
  ::pthread_getcpuclockid(::pthread_self(), &cpu_clock);
  cpu_clock_.store(cpu_clock, std::memory_order_relaxed);

  applying_since_ = began;
  const Duration wait = apply_();
  const Time ended = os::monotonic_now();
  const Time uncounted_since = applying_since_.exchange(kNever);
  if (ended - began >= kShortestDelay) {
    delay_ += std::max<Duration>(ended - uncounted_since, 0);
  }
  paid_at_ = std::max(paid_at_, began) + (kTimeShares * (ended - began));
  return wait > 0 && wait >= rests_until_ - ended - kTimerSlack;
}

Duration InlineApplier::take_delay() {
  Duration delay = delay_ > 0 ? delay_.exchange(0) : 0;
  if (Time since = applying_since_; since != kNever) {
    const Time now = os::monotonic_now();
    if (now - since >= kShortestDelay && applying_since_.compare_exchange_strong(since, now)) {
      delay += now - since;
    }
  }
  return delay;
}

bool InlineApplier::is_working() {
  timespec used{};
  if (applying_since_ == kNever || ::clock_gettime(cpu_clock_, &used) != 0) {
    return false;
  }
  const timespec before = std::exchange(cpu_used_, used);
  return used.tv_sec != before.tv_sec || used.tv_nsec != before.tv_nsec;
}

}  // namespace weir::service
