// Reads back what a broker retains on the alerts' topics, once for each connection.
//
// It stands between a link and its transport. When the link's own subscriptions stand, it adds the
// filters of the retained notices, waits until they bring no more, and takes them away again. What
// they bring goes to the broker's survey, and the link hears nothing of all this. It uses the
// link's connection because some brokers allow a user only one, and would give a second one the
// session with all that is queued in it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "host/host.h"
#include "plan/plan.h"
#include "retained/surveys.h"
#include "store/folder.h"

namespace weir::retained {

class ReadBack;

// Makes and drives the ReadBack of each connection. It is for the publisher's worker, except
// `configure`.
class ReadBacks {
 public:
  using Opener = std::function<std::unique_ptr<host::Transport>(mqtt::Session, mqtt::Listener&)>;

  ReadBacks(host::Host& host, const store::Folder& folder, Surveys& surveys)
      : host_(host), folder_(folder), surveys_(surveys) {}

  // Any thread.
  void configure(const plan::Plan& plan);
  // Wraps the transport that `open` makes. The result must not outlive this object.
  std::unique_ptr<host::Transport> connect(const std::string& broker, mqtt::Session session,
                                           mqtt::Listener& link, const Opener& open);
  // Returns how long it may sleep.
  Duration step();

 private:
  friend class ReadBack;

  std::vector<std::string> filters_of(const std::string& broker) const;

  host::Host& host_;
  const store::Folder& folder_;
  Surveys& surveys_;
  std::vector<ReadBack*> open_;
  // For each broker, how many connections running have ended at the added subscriptions.
  std::map<std::string, std::atomic<int>> hang_ups_;

  mutable Mutex mutex_;
  std::map<std::string, std::vector<std::string>> filters_ ABSL_GUARDED_BY(mutex_);
};

class ReadBack final : public host::Transport, private mqtt::Listener {
 public:
  // It waits this long first, so that the messages of the link's own subscriptions arrive before.
  static constexpr Duration kPause = 250 * kMillisecond;
  // MQTT does not mark the last retained message, so this long without one stands for it.
  static constexpr Duration kQuiet = 500 * kMillisecond;
  static constexpr Duration kSubscribeTimeout = 10 * kSecond;
  // Some brokers answer a forbidden subscription by hanging up. After this many times it is not
  // tried on the next connection.
  static constexpr int kMostHangUps = 2;

  ReadBack(ReadBacks& all, std::string broker, mqtt::Session session, mqtt::Listener& link,
           const ReadBacks::Opener& open);
  ReadBack(const ReadBack&) = delete;
  ReadBack& operator=(const ReadBack&) = delete;
  ~ReadBack() override;

  void subscribe(std::vector<mqtt::Subscription> subscriptions) override;
  bool publish(const mqtt::Outgoing& message) override;
  // Returns the monotonic time at which to call it again.
  Time step(Time now);

 private:
  enum class Phase : std::uint8_t {
    kIdle,     // Offline, or done.
    kJoining,  // The link awaits its own subscriptions.
    kPausing,
    kSubscribing,
    kListening,
    kLeaving,
  };

  void on_connected(bool session_present) override;
  void on_subscribed() override;
  void on_granted(const mqtt::Grant& grant) override;
  void on_refused(std::string_view filter, std::string_view cause) override;
  void on_lost(std::string_view cause) override;
  void on_message(const mqtt::Incoming& message) override;
  void on_delivery(std::uint64_t token, mqtt::Delivery outcome, std::string_view cause) override;
  mqtt::Flow flow() const override;

  // Says whether the message is for the link too.
  bool look_at(const mqtt::Incoming& message);
  bool is_asking() const;

  void enter(Phase phase, Duration length = kNever) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void advance(Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void choose_filters() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void finish() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  ReadBacks& all_;
  const std::string broker_;
  const std::string origin_;  // Marks this daemon's retained messages.
  mqtt::Listener& link_;
  std::atomic<int>& hang_ups_;
  std::atomic<Phase> phase_ = Phase::kIdle;       // Changed under `mutex_`.
  mutable std::atomic<bool> was_paused_ = false;  // At any time since the last wait ended.
  // Of the last retained message. Answers come in order, so it is open whenever any is.
  std::atomic<std::uint64_t> last_token_ = 0;
  std::atomic<std::uint64_t> last_topic_hash_ = 0;

  Mutex mutex_;  // Never held while calling the transport or the link.
  Time due_ ABSL_GUARDED_BY(mutex_) = kNever;
  std::vector<mqtt::Subscription> wanted_ ABSL_GUARDED_BY(mutex_);  // By the link.
  std::vector<std::string> filters_ ABSL_GUARDED_BY(mutex_);        // Of the notices.
  std::vector<std::string> added_
      ABSL_GUARDED_BY(mutex_);  // Those of them that are to be subscribed to.
  bool added_changed_ ABSL_GUARDED_BY(mutex_) = false;
  bool hidden_ ABSL_GUARDED_BY(mutex_) = false;  // Some of the notices cannot be read.

  std::unique_ptr<host::Transport> transport_;  // Last, as it calls back from the start.
};

}  // namespace weir::retained
