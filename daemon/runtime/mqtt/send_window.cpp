#include "mqtt/send_window.h"

#include <algorithm>
#include <utility>

#include "base/check.h"

namespace weir::mqtt {

void SendWindow::open(std::size_t capacity) {
  const MutexLock lock(mutex_);
  capacity_ = capacity;
}

void SendWindow::shut() { open(0); }

SendWindow::Entry* SendWindow::admit(const Entry& entry) {
  const MutexLock lock(mutex_);
  if (entries_.size() >= capacity_ || (singly_ > 0 && !entries_.empty())) {
    return nullptr;
  }
  return &entries_.emplace_back(entry);
}

void SendWindow::remove(const Entry* entry, Clock::time_point now) {
  const MutexLock lock(mutex_);
  const auto found =
      std::ranges::find_if(entries_, [entry](const Entry& other) { return &other == entry; });
  check(found != entries_.end(), "a message was answered for twice");
  if (singly_ > 0) {
    --singly_;
  }
  const auto next = entries_.erase(found);
  if (next == entries_.begin() && next != entries_.end()) {
    next->waits_since = now;
  }
}

bool SendWindow::empty() const {
  const MutexLock lock(mutex_);
  return entries_.empty();
}

std::optional<Clock::time_point> SendWindow::waits_since() const {
  const MutexLock lock(mutex_);
  return entries_.empty() ? std::nullopt : std::optional(entries_.front().waits_since);
}

std::list<SendWindow::Entry> SendWindow::drain() {
  const MutexLock lock(mutex_);
  singly_ = std::max(singly_, entries_.size());
  capacity_ = 0;
  return std::exchange(entries_, {});
}

}  // namespace weir::mqtt
