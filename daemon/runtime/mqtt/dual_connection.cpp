#include "mqtt/dual_connection.h"

#include <algorithm>

#include "base/check.h"
#include "base/hash.h"

namespace weir::mqtt {
namespace {

constexpr std::chrono::milliseconds kReviewEvery{250};
constexpr std::chrono::hours kRestUnlessRung{24};
constexpr std::chrono::seconds kLateAnswer{1};
constexpr std::chrono::seconds kLongestUnanswered{25};
// The second connection is closed once input has not waited for this long.
constexpr std::chrono::seconds kCalmBeforeClosing{5};
// After a change of connection or a failure, this lets what is under way arrive or be put back.
constexpr std::chrono::milliseconds kPauseForOrder{500};

constexpr std::string_view kAnswerUnread = "its answer is behind the input that waits";
constexpr std::string_view kEarlierFailed = "an earlier message of its topic has failed";

// Access rules may go by a chosen client id, and only MQTT 5 would tell that they bar another.
plan::Broker settings_of_second(plan::Broker broker) {
  broker.status_topic.clear();
  broker.version = broker.client_id.empty() ? broker.version : plan::MqttVersion::kFive;
  return broker;
}

}  // namespace

DualConnection::DualConnection(const plan::Broker& broker, Session session, Listener& listener,
                               std::function<void()> on_room)
    : second_broker_(settings_of_second(broker)),
      second_id_(session.client_id + "out"),
      listener_(listener),
      on_room_(std::move(on_room)),
      first_(broker, std::move(session), *this) {}

DualConnection::~DualConnection() {
  stopping_ = true;
  bell_.ring();
  if (watcher_.joinable()) {
    watcher_.join();
  }
  first_.stop();
}

bool DualConnection::publish(const Outgoing& message) {
  const Route route = admit(message);
  bool is_taken = false;
  if (route == Route::kFirst) {
    is_taken = first_.publish(message);
  } else if (route == Route::kSecond) {
    const MutexLock lock(second_mutex_);
    is_taken = second_ && second_->publish(message);
  }
  if (!is_taken) {
    withdraw(route);
  }
  return is_taken;
}

DualConnection::Route DualConnection::admit(const Outgoing& message) {
  const Sent sent{message.token, stable_hash(message.topic), std::chrono::steady_clock::now()};
  const MutexLock lock(mutex_);
  start_watching();
  if (stage_ != Stage::kClosed && sent.at < paused_until_) {
    return Route::kNone;
  }
  if (stage_ == Stage::kOnline) {
    on_second_.push_back(sent);
    return Route::kSecond;
  }
  if (!on_second_.empty()) {
    return Route::kNone;
  }
  on_first_.push_back(sent);
  return Route::kFirst;
}

void DualConnection::withdraw(Route route) {
  const MutexLock lock(mutex_);
  if (route != Route::kNone) {
    (route == Route::kFirst ? on_first_ : on_second_).pop_back();
  }
}

void DualConnection::start_watching() {
  if (!watcher_.joinable()) {
    watcher_ = std::thread([this] { keep_watching(); });
  }
  if (!is_watching_.exchange(true)) {
    bell_.ring();
  }
}

DualConnection::Sent DualConnection::take(std::deque<Sent>& open, std::uint64_t token) {
  const auto found = std::ranges::find(open, token, &Sent::token);
  check(found != open.end(), "only a message that was taken is answered for");
  const Sent sent = *found;
  open.erase(found);
  return sent;
}

bool DualConnection::waits_for_first(const Sent& sent) const {
  return std::ranges::any_of(on_first_, [&](const Sent& other) {
    return other.topic == sent.topic && other.at < sent.at && !other.is_given_up;
  });
}

void DualConnection::pause() { paused_until_ = std::chrono::steady_clock::now() + kPauseForOrder; }

void DualConnection::on_delivery(std::uint64_t token, Delivery outcome, std::string_view cause) {
  const MutexLock lock(mutex_);
  const Sent answered = take(on_first_, token);
  if (answered.is_given_up) {
    return;
  }
  has_failed_ = outcome != Delivery::kConfirmed;
  if (has_failed_) {
    fail(answered, outcome, cause);
    return;
  }
  listener_.on_delivery(token, outcome, cause);
  for (auto later = held_.begin(); later != held_.end();) {
    if (later->topic == answered.topic && !waits_for_first(*later)) {
      listener_.on_delivery(later->token, Delivery::kConfirmed, {});
      later = held_.erase(later);
    } else {
      ++later;
    }
  }
}

void DualConnection::fail(const Sent& sent, Delivery outcome, std::string_view cause) {
  pause();
  listener_.on_delivery(sent.token, outcome, cause);
  for (Sent& later : on_second_) {
    later.is_spoilt = later.is_spoilt || later.topic == sent.topic;
  }
  for (const Sent& later : held_) {
    if (later.topic == sent.topic) {
      listener_.on_delivery(later.token, Delivery::kRetry, kEarlierFailed);
    }
  }
  std::erase_if(held_, [&](const Sent& later) { return later.topic == sent.topic; });
}

void DualConnection::give_up_on_first() {
  for (Sent& sent : on_first_) {
    if (!std::exchange(sent.is_given_up, true)) {
      fail(sent, Delivery::kRetry, kAnswerUnread);
    }
  }
}

void DualConnection::on_second_delivery(std::uint64_t token, Delivery outcome,
                                        std::string_view cause) {
  const MutexLock lock(mutex_);
  const Sent answered = take(on_second_, token);
  if (outcome == Delivery::kConfirmed && answered.is_spoilt) {
    outcome = Delivery::kRetry;
    cause = kEarlierFailed;
  } else if (outcome == Delivery::kConfirmed && waits_for_first(answered)) {
    held_.push_back(answered);
    return;
  } else if (outcome == Delivery::kDeclined || outcome == Delivery::kForbidden ||
             outcome == Delivery::kHungUp) {
    // The broker may object to this connection alone, so only the first is evidence.
    outcome = Delivery::kRetry;
    stage_ = Stage::kRetired;
  }
  has_failed_ = outcome != Delivery::kConfirmed;
  if (has_failed_) {
    pause();
  }
  listener_.on_delivery(token, outcome, cause);
}

void DualConnection::change_stage(Stage from, Stage to) {
  const MutexLock lock(mutex_);
  if (stage_ == from) {
    stage_ = to;
    pause();
  }
}

// The thread rests while nothing is unanswered, and is woken at most once in each interval.
void DualConnection::keep_watching() {
  while (!stopping_) {
    if (!is_watching_) {
      bell_.wait_for(kRestUnlessRung);
      continue;
    }
    bell_.wait_for(kReviewEvery);
    const bool wants_second = review();
    const MutexLock lock(second_mutex_);
    if (wants_second && !second_) {
      second_ = std::make_unique<Connection>(
          second_broker_, Session{.client_id = second_id_, .lasts = false}, second_listener_);
    }
    if (second_) {
      on_room_();
    }
    if (!wants_second) {
      second_.reset();
    }
  }
  const MutexLock lock(second_mutex_);
  second_.reset();
}

// Returns whether there should be a second connection.
bool DualConnection::review() {
  const TimePoint now = std::chrono::steady_clock::now();
  const bool input_waits = listener_.flow() != Flow::kOpen;
  const MutexLock lock(mutex_);
  input_waited_at_ = input_waits ? now : input_waited_at_;
  const bool is_late = !on_first_.empty() && now - on_first_.front().at >= kLateAnswer;
  if (stage_ == Stage::kOnline && is_late &&
      (has_failed_ || now - on_first_.front().at >= kLongestUnanswered)) {
    give_up_on_first();
  }
  if (stage_ == Stage::kClosed) {
    stage_ = input_waits && is_late ? Stage::kOffline : Stage::kClosed;
  } else if (!is_late && held_.empty() && now - input_waited_at_ >= kCalmBeforeClosing) {
    stage_ = on_second_.empty() && now >= paused_until_ ? Stage::kClosed : Stage::kRetired;
  }
  is_watching_ = stage_ != Stage::kClosed || !on_first_.empty();
  return stage_ != Stage::kClosed;
}

}  // namespace weir::mqtt
