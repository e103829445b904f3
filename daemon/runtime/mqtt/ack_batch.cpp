#include "mqtt/ack_batch.h"

#include <algorithm>
#include <utility>

namespace weir::mqtt {
namespace {

// A stream is steady after this many messages, each within the patience of the last.
constexpr int kSteadyRun = 2 * AckBatch::kFull;
constexpr Duration kLongestRest = kMinute;

}  // namespace

bool AckBatch::add(Time now) {
  const bool is_close = now - std::exchange(last_, now) < kPatience;
  steady_run_ = is_close ? std::min(steady_run_ + 1, kSteadyRun) : 0;
  if (++count_ < kFull) {
    return false;
  }
  if (has_waited_) {
    next_rest_ = std::max(next_rest_ / 2, kShortestRest);
  }
  return true;
}

Duration AckBatch::may_wait(Time now) {
  if (count_ == 0) {
    return kNever;
  }
  if (steady_run_ < kSteadyRun || now < rests_until_) {
    return 0;
  }
  if (now < last_ + kPatience) {
    has_waited_ = true;
    return last_ + kPatience - now;
  }
  rests_until_ = now + next_rest_;
  next_rest_ = std::min(8 * next_rest_, kLongestRest);
  return 0;
}

void AckBatch::clear() {
  count_ = 0;
  has_waited_ = false;
}

}  // namespace weir::mqtt
