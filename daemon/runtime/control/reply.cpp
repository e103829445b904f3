#include "control/reply.h"

namespace weir::control {

void Reply::answer(const Outcome& outcome, Phase next) {
  const std::string line = answer_line(outcome);
  const MutexLock lock(mutex_);
  if (phase_ != Phase::kFinished) {
    phase_ = next;
    admit_loss();
    lines_ += line;
    on_news_();
  }
}

void Reply::offer(std::string_view json) {
  const MutexLock lock(mutex_);
  if (phase_ != Phase::kStreaming) {
    return;
  }
  if (lines_.size() >= kStreamBuffer) {
    ++lost_;
    return;
  }
  if (lines_.empty()) {
    on_news_();
  }
  lines_.append(kItemPrefix).append(json).append("}\n");
}

std::string Reply::take() {
  const MutexLock lock(mutex_);
  admit_loss();
  return std::exchange(lines_, {});
}

Reply::Phase Reply::phase() const {
  const MutexLock lock(mutex_);
  return phase_;
}

void Reply::admit_loss() {
  if (lost_ > 0) {
    lines_.append(kLostPrefix).append(std::to_string(std::exchange(lost_, 0))).append("}\n");
  }
}

}  // namespace weir::control
