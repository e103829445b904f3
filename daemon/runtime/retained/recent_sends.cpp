#include "retained/recent_sends.h"

namespace weir::retained {

void RecentSends::insert(Topics& topics, std::uint64_t topic) {
  if (topics.size() < kMostTopics) {
    topics.insert(topic);
  }
}

void RecentSends::on_connected(Time now) {
  short_until_ = now + kShortConnection;
  is_checked_ = has_failure_ = false;
}

void RecentSends::on_sent(std::uint64_t topic, Time now) {
  failed_.erase(topic);
  if (!is_checked_ || now < short_until_) {
    insert(sent_, topic);
  } else if (!sent_.empty()) {
    sent_ = Topics();
  }
}

void RecentSends::on_failed(std::uint64_t topic) {
  has_failure_ = true;
  insert(failed_, topic);
}

void RecentSends::on_lost(Time now) {
  if (short_until_ == kNever || (is_checked_ && !has_failure_)) {
    *this = {};
    return;
  }
  if (now >= short_until_) {
    sent_before_ = Topics();
  } else if (has_failure_) {
    for (const std::uint64_t topic : sent_) {
      insert(sent_before_, topic);
    }
  }
  sent_ = Topics();
  short_until_ = kNever;
}

}  // namespace weir::retained
