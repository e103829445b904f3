#include "retained/read_back.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "base/hash.h"
#include "base/shared_filter.h"
#include "retained/notice_shapes.h"

namespace weir::retained {
namespace {

// Takes the place of the last retained message's token once that message has failed.
constexpr std::uint64_t kFailedToken = std::numeric_limits<std::uint64_t>::max();

FoundMessage::Author author_of(const mqtt::Incoming& message, std::string_view own_origin) {
  using Author = FoundMessage::Author;
  if (!message.origin) {
    return Author::kUnknown;
  }
  if (message.origin->empty()) {
    return Author::kNoDaemon;
  }
  return message.origin == own_origin ? Author::kThisDaemon : Author::kAnotherDaemon;
}

// Outputs wait a moment for the answer to the added subscriptions. If both were open when a broker
// hung up, a bad message would make the broker seem unreadable, and a forbidden subscription would
// count against a good message.
Time outputs_wait_until(Time subscribing_ends) {
  constexpr Duration kLongestWait = 250 * kMillisecond;
  return subscribing_ends - ReadBack::kSubscribeTimeout + kLongestWait;
}

}  // namespace

void ReadBacks::configure(const plan::Plan& plan) {
  const MutexLock lock(mutex_);
  filters_.clear();
  for (std::size_t broker = 0; broker < plan.brokers.size(); ++broker) {
    filters_[plan.brokers[broker].name] = notice_filters(plan, broker);
  }
}

std::vector<std::string> ReadBacks::filters_of(const std::string& broker) const {
  const MutexLock lock(mutex_);
  const auto found = filters_.find(broker);
  return found == filters_.end() ? std::vector<std::string>() : found->second;
}

std::unique_ptr<host::Transport> ReadBacks::connect(const std::string& broker,
                                                    mqtt::Session session, mqtt::Listener& link,
                                                    const Opener& open) {
  return std::make_unique<ReadBack>(*this, broker, std::move(session), link, open);
}

Duration ReadBacks::step() {
  const Time now = host_.monotonic();
  Time due = kNever;
  for (ReadBack* each : open_) {
    due = std::min(due, each->step(now));
  }
  return host::wait_until(due, now);
}

ReadBack::ReadBack(ReadBacks& all, std::string broker, mqtt::Session session, mqtt::Listener& link,
                   const ReadBacks::Opener& open)
    : all_(all),
      broker_(std::move(broker)),
      origin_(fmt::format("{:016x}", Fingerprint(all.folder_.id()).with("origin").bits())),
      link_(link),
      hang_ups_(all.hang_ups_[broker_]),
      wanted_(session.subscriptions),
      transport_(open(std::move(session), *this)) {
  all_.open_.push_back(this);
}

ReadBack::~ReadBack() {
  transport_.reset();
  all_.surveys_.abandon(broker_);
  std::erase(all_.open_, this);
}

// A reading that is under way begins again once the link has its answer.
void ReadBack::subscribe(std::vector<mqtt::Subscription> subscriptions) {
  {
    const MutexLock lock(mutex_);
    wanted_ = subscriptions;
    added_.clear();
    added_changed_ = false;
    if (phase_ != Phase::kIdle) {
      enter(Phase::kJoining);
    }
  }
  transport_->subscribe(std::move(subscriptions));
}

bool ReadBack::publish(const mqtt::Outgoing& message) {
  if (phase_ == Phase::kSubscribing) [[unlikely]] {
    const MutexLock lock(mutex_);
    if (phase_ == Phase::kSubscribing && all_.host_.monotonic() < outputs_wait_until(due_)) {
      return false;
    }
  }
  if (!message.retain) {
    return transport_->publish(message);
  }
  const std::uint64_t topic_hash = stable_hash(message.topic);
  all_.surveys_.note_sent(broker_, topic_hash);
  mqtt::Outgoing marked = message;
  marked.origin = origin_;
  if (!transport_->publish(marked)) {
    return false;
  }
  last_topic_hash_ = topic_hash;
  last_token_ = message.token;
  return true;
}

Time ReadBack::step(Time now) {
  MutexLock lock(mutex_);
  if (now >= due_) {
    advance(now);
  }
  const bool holds_outputs = phase_ == Phase::kSubscribing && now < outputs_wait_until(due_);
  const Time due = holds_outputs ? outputs_wait_until(due_) : due_;
  if (std::exchange(added_changed_, false)) {
    std::vector<mqtt::Subscription> subscriptions = wanted_;
    for (const std::string& filter : added_) {
      subscriptions.push_back({.filter = filter, .qos = 0, .apart = true});
    }
    lock.unlock();
    transport_->subscribe(std::move(subscriptions));
  }
  return due;
}

void ReadBack::enter(Phase phase, Duration length) {
  phase_ = phase;
  due_ = length == kNever ? kNever : all_.host_.monotonic() + length;
}

void ReadBack::advance(Time now) {
  const bool was_frozen = now - due_ > kQuiet;
  const bool was_paused = flow() != mqtt::Flow::kOpen || was_paused_.exchange(false);
  if (phase_ == Phase::kPausing) {
    choose_filters();
    added_changed_ = !added_.empty();
    enter(added_.empty() ? Phase::kListening : Phase::kSubscribing,
          added_.empty() ? kQuiet : kSubscribeTimeout);
  } else if (was_frozen || was_paused) {
    due_ = now + kQuiet;  // The broker was not silent; it was not being read.
  } else if (phase_ == Phase::kLeaving || added_.empty()) {
    finish();
  } else {
    if (phase_ == Phase::kSubscribing) {
      all_.surveys_.end(broker_, true);
    }
    added_.clear();
    added_changed_ = true;
    enter(Phase::kLeaving, kSubscribeTimeout);
  }
}

// A broker may deliver a message once for each filter that takes it, and the copies cannot be told
// from two readings. So a filter that overlaps one of the link's is never added. If the link's
// covers it, it is read through that, unless that is shared and so brings no retained messages.
void ReadBack::choose_filters() {
  filters_ = all_.filters_of(broker_);
  hidden_ = false;
  const bool may_add = hang_ups_ < kMostHangUps;
  hang_ups_ = std::min(hang_ups_.load(), kMostHangUps - 1);
  for (const std::string& filter : filters_) {
    const auto takes_it = [&](const auto& own) {
      return share_of(own.filter).empty() && mqtt::covers(own.filter, filter);
    };
    const auto would_double = [&](const auto& own) {
      return merge_overlapping(filter, own.filter).has_value();
    };
    if (std::ranges::any_of(wanted_, takes_it)) {
      continue;
    }
    if (may_add && std::ranges::none_of(wanted_, would_double)) {
      added_.push_back(filter);
    } else {
      hidden_ = true;
    }
  }
}

void ReadBack::finish() {
  all_.surveys_.end(broker_, hidden_);
  enter(Phase::kIdle);
}

bool ReadBack::is_asking() const { return phase_ >= Phase::kSubscribing; }

void ReadBack::on_connected(bool session_present) {
  all_.surveys_.begin(broker_);
  {
    const MutexLock lock(mutex_);
    filters_ = all_.filters_of(broker_);
    enter(Phase::kJoining);
  }
  link_.on_connected(session_present);
}

void ReadBack::on_subscribed() {
  MutexLock lock(mutex_);
  const bool is_for_link = !is_asking();
  if (phase_ == Phase::kJoining) {
    enter(Phase::kPausing, kPause);
  } else if (phase_ == Phase::kSubscribing) {
    hang_ups_ = 0;
    enter(Phase::kListening, kQuiet);
  } else if (phase_ == Phase::kLeaving) {
    finish();
  }
  lock.unlock();
  if (is_for_link) {
    link_.on_subscribed();
  }
  all_.host_.wake(host::Worker::kPublisher);
}

void ReadBack::on_granted(const mqtt::Grant& grant) {
  if (!is_asking()) {
    link_.on_granted(grant);
  }
}

void ReadBack::on_refused(std::string_view filter, std::string_view cause) {
  MutexLock lock(mutex_);
  const bool is_links = std::ranges::count(wanted_, filter, &mqtt::Subscription::filter) > 0;
  hidden_ = hidden_ || !is_links;
  lock.unlock();
  if (is_links && !is_asking()) {
    link_.on_refused(filter, cause);
  }
}

// A failure that other retained messages have followed cannot be what ended the connection.
void ReadBack::on_lost(std::string_view cause) {
  if (last_token_.exchange(0) == kFailedToken) {
    all_.surveys_.note_failed(broker_, last_topic_hash_);
  }
  all_.surveys_.abandon(broker_);
  {
    const MutexLock lock(mutex_);
    hang_ups_ += phase_ == Phase::kSubscribing ? 1 : 0;
    added_changed_ = added_changed_ || !added_.empty();
    added_.clear();
    enter(Phase::kIdle);
  }
  link_.on_lost(cause);
  all_.host_.wake(host::Worker::kPublisher);
}

mqtt::Flow ReadBack::flow() const {
  const mqtt::Flow current = link_.flow();
  if (current != mqtt::Flow::kOpen) [[unlikely]] {
    was_paused_ = true;
  }
  return current;
}

void ReadBack::on_message(const mqtt::Incoming& message) {
  if ((phase_ == Phase::kIdle && !message.retained) || look_at(message)) {
    link_.on_message(message);
  }
}

bool ReadBack::look_at(const mqtt::Incoming& message) {
  const MutexLock lock(mutex_);
  const auto takes = [&](std::string_view filter) { return mqtt::covers(filter, message.topic); };
  if (std::ranges::none_of(filters_, takes)) {
    return true;
  }
  if (message.retained) {
    all_.surveys_.add(broker_, {std::string(message.topic), std::string(message.payload),
                                author_of(message, origin_)});
    if (phase_ == Phase::kListening) {
      enter(Phase::kListening, kQuiet);
    }
  }
  return std::ranges::any_of(wanted_, takes, &mqtt::Subscription::filter);
}

void ReadBack::on_delivery(std::uint64_t token, mqtt::Delivery outcome, std::string_view cause) {
  if (outcome != mqtt::Delivery::kConfirmed) {
    std::uint64_t expected = token;
    last_token_.compare_exchange_strong(expected, kFailedToken);
  }
  link_.on_delivery(token, outcome, cause);
}

}  // namespace weir::retained
