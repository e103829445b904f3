// One network connection, from the attempt to its end. Each has a Paho client of its own, so that
// nothing queued for one connection is sent on the next.
//
// Paho calls back under its process-wide lock, so no lock of a Link is held while calling Paho.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "mqtt/connection.h"
#include "mqtt/options.h"
#include "mqtt/paho.h"
#include "mqtt/send_window.h"
#include "mqtt/socket.h"
#include "os/bell.h"

namespace weir::mqtt {

struct Loss {
  enum class Kind : std::uint8_t {
    kUnexplained,  // Closed with no word from the broker.
    kTransport,    // TCP or TLS failed, so the broker was never asked.
    kVersion,
    kNoRetain,  // The will asked for what the broker does not have.
    kNoQos,
    kExplained,
  };
  Kind kind = Kind::kExplained;
  std::string cause;
  Clock::time_point time = Clock::now();
  // What it means for a message, if that was the only one open and had just been sent.
  Delivery verdict = Delivery::kHungUp;
};

class Link {
 public:
  struct Refusal {
    std::string filter;
    std::string cause;
  };

  // The bell rings when the link comes up or is lost, and when its last request is answered.
  Link(Listener& listener, SendWindow& window, os::Bell& bell);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  // Disconnects. Messages not yet answered for stay in the window.
  ~Link() = default;

  void connect(const Dial& dial);
  bool has_connected() const { return connected_; }
  std::optional<Loss> loss() const;
  // Loses the link if the broker has left a message unanswered for that long. Time in which its
  // answer would not have been read does not count.
  void check_for_stall(Clock::duration longest_silence);

  // Requests; these and all below require `has_connected`.
  void subscribe(const Subscription& subscription);
  void unsubscribe(const std::string& filter);
  void announce(const std::string& topic, std::string_view status);
  // Sends a packet that changes nothing, in place of the ping that a busy receiving thread owes.
  void keep_alive();
  bool has_open_requests() const { return open_requests_ > 0; }
  // Of the requests answered since the last call.
  std::vector<Refusal> take_refusals();
  // For subscriptions that the broker has accepted.
  Grant grant_for(const std::vector<Subscription>& subscriptions) const;

  // As Connection::publish. One thread at a time.
  bool publish(const Outgoing& message);

 private:
  // Hands a token's outcome, good or bad, to a member function.
  class Handler : public paho::iaction_listener {
   public:
    Handler(Link& link, void (Link::*handle)(const paho::token&)) : link_(link), handle_(handle) {}

   private:
    void on_success(const paho::token& token) override { (link_.*handle_)(token); }
    void on_failure(const paho::token& token) override { (link_.*handle_)(token); }

    Link& link_;
    void (Link::*handle_)(const paho::token&);
  };

  static int on_message(void* link, char* topic, int topic_length, MQTTAsync_message* message);
  bool may_read() const;
  void on_connect(const paho::token& token);
  void on_request(const paho::token& token);
  void note_subscription(const paho::token& token, int failure);
  void on_publish(const paho::token& token);

  template <typename Send>
  void request(const Send& send);
  paho::message_ptr to_paho(const Outgoing& message) const;
  void answer(const SendWindow::Entry* entry, Delivery outcome, const std::string& cause);
  void lose(Loss::Kind kind, std::string cause, Delivery verdict = Delivery::kHungUp);

  Listener& listener_;
  SendWindow& window_;
  os::Bell& bell_;
  Handler connect_handler_{*this, &Link::on_connect};
  Handler request_handler_{*this, &Link::on_request};
  Handler publish_handler_{*this, &Link::on_publish};

  // Written before `connected_` is set and the window opens.
  plan::Endpoint endpoint_;
  bool five_ = true;
  Will will_;
  BrokerLimits limits_;

  Clock::time_point reads_since_;  // For `check_for_stall` alone.

  std::atomic<bool> connected_ = false;
  std::atomic<int> open_requests_ = 0;
  mutable Mutex mutex_;
  std::optional<Loss> loss_ ABSL_GUARDED_BY(mutex_);
  std::vector<Refusal> refusals_ ABSL_GUARDED_BY(mutex_);
  std::set<std::string> at_qos_0_ ABSL_GUARDED_BY(mutex_);

  Socket socket_{[this] { return may_read(); }};
  std::unique_ptr<paho::async_client> client_;  // Last: it calls back until it is destroyed.
};

}  // namespace weir::mqtt
