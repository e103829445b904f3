#include "mqtt/connection.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <list>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "base/mutex.h"
#include "mqtt/link.h"
#include "mqtt/paho.h"
#include "mqtt/receiver.h"
#include "mqtt/send_window.h"
#include "os/bell.h"
#include "plan/endpoint.h"

namespace weir::mqtt {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kFirstPause = 100ms;
constexpr Clock::duration kLongestPause = 3s;
// For a broker that is there and says no, as each attempt may cost a TLS handshake.
constexpr Clock::duration kLongestPauseIfRefused = 30s;
// A connection that lasts this long starts the back-off afresh.
constexpr Clock::duration kSettled = 5s;
// A broker that objects to a message hangs up within this time. A later loss is the network's.
constexpr Clock::duration kFresh = 3s;
// While a connect or a request is under way, Paho is woken at intervals that double between these.
// Messages need no help, and are looked after at the longest.
constexpr Clock::duration kFirstWake = 2ms;
constexpr Clock::duration kLongestWake = 250ms;
// Paho's receiving thread pings after 15 s, unless it is on an errand, and a broker hangs up after
// 22.5 s. Together these two fit between.
constexpr Clock::duration kKeepAliveLookEvery = 4s;
constexpr Duration kLongErrand = kSecond;
// For each of the two waits of a clean stop.
constexpr Clock::duration kStopPatience = 1s;

}  // namespace

// Runs the thread that makes one Link after another.
class Connection::Supervisor {
 public:
  Supervisor(plan::Broker broker, Session session, Listener& listener)
      : broker_(std::move(broker)),
        client_id_(std::move(session.client_id)),
        reconnects_(session.reconnects),
        session_lasts_(session.lasts),
        longest_silence_(session.longest_silence),
        listener_(listener),
        wanted_(without_overlap(std::move(session.subscriptions))),
        held_(session.leftovers.begin(), session.leftovers.end()),
        thread_([this] { run(); }) {}

  void subscribe(std::vector<Subscription> subscriptions) {
    const MutexLock lock(wanted_mutex_);
    wanted_ = without_overlap(std::move(subscriptions));
    wanted_changed_ = true;
    bell_.ring();
  }

  bool publish(const Outgoing& message) {
    const MutexLock lock(link_mutex_);
    if (stopping_ || shared_link_ == nullptr || !shared_link_->publish(message)) {
      return false;
    }
    if (!watchful_.exchange(true)) {
      bell_.ring();
    }
    return true;
  }

  void stop() {
    std::call_once(stopped_, [this] {
      stopping_ = true;
      bell_.ring();
      thread_.join();
    });
  }

 private:
  struct Failure {
    std::string cause;
    Clock::duration longest_pause = kLongestPause;
  };

  void run();
  std::optional<Failure> connect();
  std::optional<Failure> negotiate(Dial dial);
  std::optional<Loss> attempt(Dial dial);
  std::optional<Loss> attempt_as_given(const Dial& dial);
  bool connect_with_weaker_will(const Dial& dial);
  Failure serve();
  void sync_subscriptions(std::vector<Subscription>& standing);
  void say_goodbye();
  bool close_link(const std::optional<Loss>& loss);
  template <typename Done>
  void watch_link(const Done& done, Clock::time_point deadline = Clock::time_point::max());
  void keep_link_alive();

  const plan::Broker broker_;
  const std::string client_id_;
  const bool reconnects_;
  const bool session_lasts_;
  const std::chrono::microseconds longest_silence_;
  Listener& listener_;
  os::Bell bell_;
  SendWindow window_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> watchful_ = false;  // The thread will look at the link unasked.
  std::once_flag stopped_;

  Mutex wanted_mutex_;
  std::vector<Subscription> wanted_ ABSL_GUARDED_BY(wanted_mutex_);
  std::atomic<bool> wanted_changed_ = false;
  std::set<std::string> held_;   // Every filter that the session may hold.
  std::set<std::string> brief_;  // Those of them that were `apart`.

  Clock::time_point next_keep_alive_;
  std::unique_ptr<Link> link_;  // For the supervisor's thread.
  Mutex link_mutex_;
  Link* shared_link_ ABSL_GUARDED_BY(link_mutex_) = nullptr;  // The same, for other threads.

  std::thread thread_;
};

void Connection::Supervisor::run() {
  Clock::duration pause = kFirstPause;
  while (!stopping_) {
    std::optional<Failure> failure = connect();
    if (!failure) {
      const Clock::time_point start = Clock::now();
      failure = serve();
      pause = Clock::now() - start >= kSettled ? kFirstPause : pause;
    }
    if (stopping_) {
      return;
    }
    listener_.on_lost(failure->cause);
    if (!reconnects_) {
      return;
    }
    pause = std::min(pause, failure->longest_pause);
    const Clock::time_point again = Clock::now() + pause;
    while (!stopping_ && bell_.wait_until(again)) {
    }
    pause *= 2;
  }
}

// Leaves a link that has connected, or says why not.
std::optional<Connection::Supervisor::Failure> Connection::Supervisor::connect() {
  const Result<plan::Endpoint> endpoint = plan::Endpoint::parse(broker_.url);
  if (!endpoint) {
    return Failure{endpoint.error().message};
  }
  const Result<std::string> password = read_password(broker_);
  if (!password) {
    return Failure{password.error().message};
  }
  if (const Status ready = check_before_connecting(*endpoint, broker_); !ready) {
    return Failure{ready.error().message};
  }
  return negotiate({broker_, *endpoint, client_id_, *password,
                    broker_.version != plan::MqttVersion::kThreeOneOne, session_lasts_});
}

// Makes attempts until one succeeds or the cause is plain, and falls back to 3.1.1 on the way.
std::optional<Connection::Supervisor::Failure> Connection::Supervisor::negotiate(Dial dial) {
  // Some old brokers hang up on MQTT 5 without a word, but so does one that is just starting.
  bool hung_up_before = false;
  for (;;) {
    const Clock::time_point start = Clock::now();
    const std::optional<Loss> loss = attempt(dial);
    if (!loss || stopping_) {
      return loss ? std::optional(Failure{}) : std::nullopt;
    }
    if (loss->time - start >= kConnectPatience) {
      return Failure{"cannot reach " + dial.endpoint.address() + ": no answer"};
    }
    if (loss->kind == Loss::Kind::kTransport) {
      return Failure{loss->cause};
    }
    const bool hung_up = loss->kind == Loss::Kind::kUnexplained;
    if (hung_up && !std::exchange(hung_up_before, true)) {
      continue;
    }
    const bool may_be_older = hung_up || loss->kind == Loss::Kind::kVersion;
    if (!may_be_older || !dial.five || broker_.version != plan::MqttVersion::kFiveOrOlder) {
      if (hung_up && connect_with_weaker_will(dial)) {
        return std::nullopt;
      }
      return Failure{loss->cause, kLongestPauseIfRefused};
    }
    dial.five = false;
  }
}

// MQTT 3.1.1 has no way to refuse a will but to hang up, as a broker that is starting also does. So
// a weaker will is kept only if the broker takes it and then still refuses the full one.
bool Connection::Supervisor::connect_with_weaker_will(const Dial& dial) {
  if (broker_.status_topic.empty()) {
    return false;
  }
  Dial weaker = dial;
  for (const Will will : {Will{1, false}, Will{0, true}, Will{0, false}}) {
    weaker.will = will;
    if (!stopping_ && !attempt(weaker)) {
      close_link(std::nullopt);
      return !attempt(dial) || !attempt(weaker);
    }
  }
  return false;
}

// Gives up each part of the will that the broker says it does not have.
std::optional<Loss> Connection::Supervisor::attempt(Dial dial) {
  for (;;) {
    std::optional<Loss> loss = attempt_as_given(dial);
    if (loss && loss->kind == Loss::Kind::kNoRetain && dial.will.retain) {
      dial.will.retain = false;
    } else if (loss && loss->kind == Loss::Kind::kNoQos && dial.will.qos > 0) {
      dial.will.qos = 0;
    } else {
      return loss;
    }
  }
}

std::optional<Loss> Connection::Supervisor::attempt_as_given(const Dial& dial) {
  {
    const MutexLock lock(link_mutex_);
    link_ = std::make_unique<Link>(listener_, window_, bell_);
    shared_link_ = link_.get();
    link_->connect(dial);
  }
  watch_link([this] { return stopping_ || link_->has_connected(); });
  if (link_->has_connected()) {
    return std::nullopt;
  }
  Loss loss = link_->loss().value_or(Loss{});
  close_link(std::nullopt);
  return loss;
}

// Looks after a link until it is lost or the connection is stopped.
Connection::Supervisor::Failure Connection::Supervisor::serve() {
  if (!broker_.status_topic.empty()) {
    link_->announce(broker_.status_topic, "online");
  }
  std::vector<Subscription> standing;
  while (!stopping_ && !link_->loss()) {
    sync_subscriptions(standing);
    watch_link([this] { return stopping_ || wanted_changed_; });
  }
  const std::optional<Loss> loss = link_->loss();
  if (!loss) {
    say_goodbye();
  }
  // The publisher backs off from a message that breaks the connection, so the rest need not wait.
  const bool is_put_down_to_message = close_link(loss);
  return {loss ? loss->cause : "", is_put_down_to_message ? kFirstPause : kLongestPause};
}

// New filters are added before old ones go, so a topic that both match is never missed.
void Connection::Supervisor::sync_subscriptions(std::vector<Subscription>& standing) {
  MutexLock lock(wanted_mutex_);
  const std::vector<Subscription> wanted = wanted_;
  wanted_changed_ = false;
  lock.unlock();

  std::set<std::string> filters;
  for (const Subscription& subscription : wanted) {
    filters.insert(subscription.filter);
    if (std::ranges::find(standing, subscription) == standing.end()) {
      link_->subscribe(subscription);
    }
  }
  for (const std::string& filter : held_) {
    if (!filters.contains(filter)) {
      link_->unsubscribe(filter);
    }
  }
  // A broker that hangs up on a forbidden filter may also do so on its removal, every time.
  for (const std::string& filter : std::exchange(brief_, {})) {
    held_.erase(filter);
  }
  for (const Subscription& subscription : wanted) {
    held_.insert(subscription.filter);
    if (subscription.apart) {
      brief_.insert(subscription.filter);
    }
  }
  watch_link([this] { return stopping_ || !link_->has_open_requests(); });
  if (link_->has_open_requests()) {
    return;
  }
  held_ = std::move(filters);
  standing = wanted;
  for (const Link::Refusal& refusal : link_->take_refusals()) {
    std::erase_if(standing, [&](const Subscription& s) { return s.filter == refusal.filter; });
    listener_.on_refused(refusal.filter, refusal.cause);
  }
  lock.lock();
  if (!wanted_changed_) {
    listener_.on_granted(link_->grant_for(standing));
    listener_.on_subscribed();
  }
}

void Connection::Supervisor::say_goodbye() {
  watch_link([this] { return window_.empty(); }, Clock::now() + kStopPatience);
  if (!broker_.status_topic.empty()) {
    link_->announce(broker_.status_topic, "offline");
    watch_link([this] { return !link_->has_open_requests(); }, Clock::now() + kStopPatience);
  }
}

// Answers for the open messages, and returns whether the loss was put down to one of them.
bool Connection::Supervisor::close_link(const std::optional<Loss>& loss) {
  {
    const MutexLock lock(link_mutex_);
    shared_link_ = nullptr;
    link_.reset();
  }
  const std::list<SendWindow::Entry> open = window_.drain();
  Delivery verdict = Delivery::kRetry;
  if (loss && open.size() == 1 && loss->time >= open.front().waits_since) {
    verdict = loss->time - open.front().waits_since <= kFresh ? loss->verdict : Delivery::kBusy;
  }
  std::string cause = loss ? loss->cause : "the connection ended";
  if (verdict == Delivery::kHungUp && loss->kind == Loss::Kind::kUnexplained) {
    cause = "the broker hung up on a message, which may be too large, not allowed or over a quota";
  }
  for (const SendWindow::Entry& entry : open) {
    listener_.on_delivery(entry.token, verdict, cause);
  }
  return verdict != Delivery::kRetry;
}

// Waits until `done`, the deadline or the loss of the link, and keeps Paho from dozing
// while an answer is awaited.
template <typename Done>
void Connection::Supervisor::watch_link(const Done& done, Clock::time_point deadline) {
  Clock::duration interval = kFirstWake;
  const auto is_asking = [this] { return !link_->has_connected() || link_->has_open_requests(); };
  const auto busy = [&] { return is_asking() || !window_.empty(); };
  for (;;) {
    watchful_ = false;  // From here on a publisher rings, so `busy` may go stale.
    const bool awaiting = busy();
    if (done() || link_->loss() || Clock::now() >= deadline) {
      return;
    }
    if (awaiting) {
      watchful_ = true;
    }
    keep_link_alive();
    const Clock::duration unless_asking = awaiting ? kLongestWake : kKeepAliveLookEvery;
    const Clock::duration wait = is_asking() ? interval : unless_asking;
    if (bell_.wait_until(std::min(deadline, Clock::now() + wait))) {
      interval = kFirstWake;
    } else if (busy() && !link_->loss()) {
      link_->check_for_stall(longest_silence_);
      if (is_asking()) {
        wake_receiver();
        wake_sender();
      }
      interval = std::min(2 * interval, kLongestWake);
    }
  }
}

void Connection::Supervisor::keep_link_alive() {
  const Clock::time_point now = Clock::now();
  if (time_on_errand() >= kLongErrand && link_->has_connected() && now >= next_keep_alive_) {
    next_keep_alive_ = now + kKeepAliveLookEvery;
    link_->keep_alive();
  }
}

Connection::Connection(plan::Broker broker, Session session, Listener& listener)
    : supervisor_(std::make_unique<Supervisor>(std::move(broker), std::move(session), listener)) {}

Connection::~Connection() { stop(); }

void Connection::subscribe(std::vector<Subscription> subscriptions) {
  supervisor_->subscribe(std::move(subscriptions));
}

bool Connection::publish(const Outgoing& message) { return supervisor_->publish(message); }

void Connection::stop() { supervisor_->stop(); }

}  // namespace weir::mqtt
