#include "failover/input_matcher.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"

namespace weir::failover {
namespace {

constexpr std::size_t kMarksKept = 4096;

std::size_t size_of(const InputMatcher::Heard& heard) {
  return sizeof heard + heard.topic.size() + heard.payload.size();
}

}  // namespace

void InputMatcher::set_compared(std::size_t compared) {
  const MutexLock lock(mutex_);
  compared_ = compared;
}

std::uint64_t InputMatcher::hash_of(std::string_view topic, std::string_view payload) const {
  return stable_hash(payload.substr(0, compared_), stable_hash(topic));
}

bool InputMatcher::take_awaited(std::string_view topic, std::string_view payload) {
  const auto awaited = awaited_.empty() ? awaited_.end() : awaited_.find(hash_of(topic, payload));
  if (awaited == awaited_.end()) {
    return false;
  }
  if (--awaited->second == 0) {
    awaited_.erase(awaited);
  }
  return true;
}

bool InputMatcher::admit(const mqtt::Incoming& message) {
  const MutexLock lock(mutex_);
  return filter_.admit(message.packet_id, message.duplicate, message.topic, message.payload) &&
         (message.retained || !take_awaited(message.topic, message.payload));
}

void InputMatcher::keep(const mqtt::Incoming& message, Time now) {
  if (message.retained) {
    return;  // The broker gives it again at a takeover.
  }
  const MutexLock lock(mutex_);
  heard_.push_back({std::string(message.topic), std::string(message.payload), message.duplicate,
                    message.packet_id, now});
  heard_bytes_ += size_of(heard_.back());
  while (heard_bytes_ > kHeardBytes) {
    forget_oldest();
    whole_ = false;
  }
}

void InputMatcher::forget_oldest() {
  heard_bytes_ -= size_of(heard_.front());
  heard_.pop_front();
  ++forgotten_;
  while (!marks_.empty() && marks_.front().after < forgotten_) {
    marks_.pop_front();
  }
}

void InputMatcher::hear_mark(std::uint64_t id) {
  const MutexLock lock(mutex_);
  if (id - first_mark_ >= next_mark_ - first_mark_) {
    return;
  }
  awaited_.clear();
  marks_.push_back({id, forgotten_ + heard_.size()});
  if (marks_.size() > kMarksKept) {
    marks_.pop_front();
  }
}

void InputMatcher::forget_session() {
  const MutexLock lock(mutex_);
  filter_.clear();
  awaited_.clear();
}

void InputMatcher::set_in_step(bool in_step) {
  const MutexLock lock(mutex_);
  in_step_ = in_step;
}

// Only a mark frees room, and the next may be yet unread. So it reads on once the stream has
// brought as many messages as it holds.
bool InputMatcher::wants_more() const {
  const MutexLock lock(mutex_);
  return !in_step_ || heard_bytes_ < kHeardBytes / 4 * 3 || heard_.size() <= applied_.size();
}

std::uint64_t InputMatcher::make_mark() {
  const MutexLock lock(mutex_);
  return next_mark_++;
}

bool InputMatcher::has_heard(std::uint64_t mark) const {
  const MutexLock lock(mutex_);
  return std::ranges::find(marks_, mark, &HeardMark::id) != marks_.end();
}

bool InputMatcher::has_heard_any() const {
  const MutexLock lock(mutex_);
  return !marks_.empty();
}

void InputMatcher::rebase() {
  const MutexLock lock(mutex_);
  applied_.clear();
  applied_from_ = 0;
  whole_ = false;
}

void InputMatcher::applied(Position position, std::string_view topic, std::string_view payload) {
  const MutexLock lock(mutex_);
  applied_.push_back({position, hash_of(topic, payload)});
  if (applied_.size() > kAppliedCount) {
    applied_from_ = applied_.front().position + 1;
    applied_.pop_front();
    whole_ = false;
  }
}

void InputMatcher::settle(const Mark& mark) {
  const MutexLock lock(mutex_);
  const auto heard = std::ranges::find(marks_, mark.id, &HeardMark::id);
  if (heard == marks_.end()) {
    return;
  }
  const std::uint64_t after = heard->after;
  marks_.erase(marks_.begin(), heard);
  while (forgotten_ < after) {
    forget_oldest();
  }
  while (!applied_.empty() && applied_.front().position < mark.position) {
    applied_.pop_front();
  }
  whole_ = mark.position >= applied_from_;
}

bool InputMatcher::is_whole() const {
  const MutexLock lock(mutex_);
  return whole_;
}

std::vector<InputMatcher::Heard> InputMatcher::take_over() {
  const MutexLock lock(mutex_);
  // Messages still awaited from an earlier takeover come later than all that it has heard.
  auto awaited_before = std::exchange(awaited_, {});
  for (const Applied& each : std::exchange(applied_, {})) {
    ++awaited_[each.hash];
  }
  std::vector<Heard> lacking;
  for (Heard& each : std::exchange(heard_, {})) {
    if (!take_awaited(each.topic, each.payload)) {
      lacking.push_back(std::move(each));
    }
  }
  awaited_.merge(awaited_before);
  heard_bytes_ = 0;
  marks_.clear();
  first_mark_ = next_mark_;
  whole_ = true;
  return lacking;
}

bool InputMatcher::awaits_applied() const {
  const MutexLock lock(mutex_);
  return !awaited_.empty();
}

}  // namespace weir::failover
