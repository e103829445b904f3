#include "mqtt/gatherer.h"

#include <algorithm>
#include <utility>

namespace weir::mqtt {
namespace {

// Short of a full batch, so that the broker seldom has to wait.
constexpr int kUsualBatch = 12;
// Long enough for a busy stream to fill a batch, if its window lets it.
constexpr Duration kTrialNap = 8 * kMillisecond;
constexpr Duration kTrialEvery = kSecond;

}  // namespace

void Gatherer::count(Window* window) {
  ++messages_;
  if (window == nullptr || window->is_wide) {
    return;
  }
  if (std::exchange(window->batch, batch_) != batch_) {
    window->unacknowledged = 0;
  }
  window->is_wide = ++window->unacknowledged >= kFullBatch;
  narrow_ = true;
}

Duration Gatherer::end_batch(Time now) {
  const bool was_full = is_full();
  const int messages = std::exchange(messages_, 0);
  const bool narrow = std::exchange(narrow_, false);
  if (messages == 0) {
    return 0;
  }
  const Duration took = now - std::exchange(began_, now);
  ++batch_;
  busy_ = pace_.is_busy(now, messages);
  if (!busy_ || was_full) {
    nap_ = 0;
  } else if (narrow) {
    nap_ = now >= next_trial_ ? kTrialNap : 0;
    next_trial_ = nap_ > 0 ? now + kTrialEvery : next_trial_;
  } else {
    nap_ = std::clamp<Duration>(nap_ + (took * kUsualBatch / messages) - took, 0, kLongestNap);
  }
  return nap_;
}

}  // namespace weir::mqtt
