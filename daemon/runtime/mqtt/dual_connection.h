// A Connection whose messages still leave while its input waits.
//
// A broker's answers travel behind the messages that it has already sent, and Mosquitto 2.0.11
// sends its whole queue whatever its in-flight limit. So while Weir leaves that queue unread, it
// hears no answers, and after 20 messages it may publish no more. When an answer is a second late
// for that reason, a second connection is opened, which reads nothing and carries the messages
// until the first has caught up.
//
// What is unanswered on the first is not sent again at once. But it may have to be, and must then
// not end up behind a later message of its topic. So such a later one is confirmed only after the
// earlier, and else is retried too.
//
// The sender may itself be waiting for those answers: after any failure it does, and so does the
// next notice of an alarm. So after a failure, or after 25 s, they are all given up and retried.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "mqtt/connection.h"
#include "os/bell.h"

namespace weir::mqtt {

class DualConnection final : private Listener {
 public:
  // As Connection, but for one publishing thread. `on_room` is a further sign to try `publish`
  // again.
  DualConnection(const plan::Broker& broker, Session session, Listener& listener,
                 std::function<void()> on_room);
  DualConnection(const DualConnection&) = delete;
  DualConnection& operator=(const DualConnection&) = delete;
  ~DualConnection() override;

  void subscribe(std::vector<Subscription> subscriptions) {
    first_.subscribe(std::move(subscriptions));
  }
  [[nodiscard]] bool publish(const Outgoing& message);

 private:
  using TimePoint = std::chrono::steady_clock::time_point;

  // Of the second connection. A retired one takes no more messages.
  enum class Stage : std::uint8_t { kClosed, kOffline, kOnline, kRetired };
  enum class Route : std::uint8_t { kNone, kFirst, kSecond };

  struct Sent {
    std::uint64_t token = 0;
    std::uint64_t topic = 0;  // A hash.
    TimePoint at;
    bool is_spoilt = false;  // An earlier message of its topic has failed on the first connection.
    bool is_given_up = false;
  };

  struct SecondListener final : Listener {
    explicit SecondListener(DualConnection& dual) : owner(dual) {}

    void on_connected(bool /*session_present*/) override {
      owner.change_stage(Stage::kOffline, Stage::kOnline);
    }
    void on_subscribed() override {}
    void on_refused(std::string_view /*filter*/, std::string_view /*cause*/) override {}
    void on_lost(std::string_view /*cause*/) override {
      owner.change_stage(Stage::kOnline, Stage::kOffline);
    }
    void on_message(const Incoming& /*message*/) override {}
    void on_delivery(std::uint64_t token, Delivery outcome, std::string_view cause) override {
      owner.on_second_delivery(token, outcome, cause);
    }

    DualConnection& owner;
  };

  // These are for the first connection.
  void on_connected(bool session_present) override { listener_.on_connected(session_present); }
  void on_subscribed() override { listener_.on_subscribed(); }
  void on_granted(const Grant& grant) override { listener_.on_granted(grant); }
  void on_refused(std::string_view filter, std::string_view cause) override {
    listener_.on_refused(filter, cause);
  }
  void on_lost(std::string_view cause) override { listener_.on_lost(cause); }
  Flow flow() const override { return listener_.flow(); }
  void on_message(const Incoming& message) override { listener_.on_message(message); }
  void on_delivery(std::uint64_t token, Delivery outcome, std::string_view cause) override;

  void on_second_delivery(std::uint64_t token, Delivery outcome, std::string_view cause);
  void change_stage(Stage from, Stage to);
  Route admit(const Outgoing& message);
  void withdraw(Route route);
  static Sent take(std::deque<Sent>& open, std::uint64_t token);
  bool waits_for_first(const Sent& sent) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void pause() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Reports that the first connection's message has failed, and so have the later ones of its
  // topic.
  void fail(const Sent& sent, Delivery outcome, std::string_view cause)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void give_up_on_first() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void start_watching() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void keep_watching();
  bool review();

  const plan::Broker second_broker_;
  const std::string second_id_;
  Listener& listener_;
  const std::function<void()> on_room_;

  Mutex mutex_;  // It is never held while calling a Connection.
  Stage stage_ ABSL_GUARDED_BY(mutex_) = Stage::kClosed;
  std::deque<Sent> on_first_ ABSL_GUARDED_BY(mutex_);
  std::deque<Sent> on_second_ ABSL_GUARDED_BY(mutex_);
  std::deque<Sent> held_ ABSL_GUARDED_BY(mutex_);  // Confirmed on the second, and not yet reported.
  bool has_failed_ ABSL_GUARDED_BY(mutex_) = false;  // The last answer was a failure.
  TimePoint paused_until_ ABSL_GUARDED_BY(mutex_);
  TimePoint input_waited_at_ ABSL_GUARDED_BY(mutex_);

  // The thread that opens and closes the second connection starts with the first message.
  std::atomic<bool> is_watching_ = false;
  std::atomic<bool> stopping_ = false;
  os::Bell bell_;
  std::thread watcher_;

  SecondListener second_listener_{*this};
  Mutex second_mutex_;  // No callback takes it.
  std::unique_ptr<Connection> second_ ABSL_GUARDED_BY(second_mutex_);
  Connection first_;  // Last, as it calls back from the start.
};

}  // namespace weir::mqtt
