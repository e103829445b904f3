// A node's three connections to its pair's broker.
//
//   control   its own client id   beats, frames and its marks; always open
//   input     its own session     the sources; while it stands by or serves
//   output    the pair's one id   outputs; while it serves. The broker closes the other node's
//
// The publisher's link gets the last two as one transport. The engine's thread makes all calls but
// `connect` and `serving`.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "failover/input_matcher.h"
#include "failover/wire.h"
#include "host/host.h"
#include "plan/plan.h"
#include "store/journal.h"

namespace weir::failover {

class Connections final : private mqtt::Listener {
 public:
  // With this many bytes of events waiting, all are dropped, as if the connection had broken.
  static constexpr std::size_t kEventBytes = std::size_t{16} << 20;

  struct Event {
    enum class Kind : std::uint8_t {
      kConnected,
      kDisconnected,
      kBeat,
      kFrame,
      kMark,
      kCannotServe
    };

    Kind kind = Kind::kConnected;
    std::string text;  // A payload or a cause.
    Mark mark;
  };

  Connections(host::Host& host, const store::Journal& journal, const plan::Failover& settings,
              std::uint64_t node);

  // Opens the control connection, or opens it again if its broker's settings have changed.
  void configure(const plan::Plan& plan);
  void disconnect() { control_.reset(); }
  bool publish(std::string_view topic, std::string_view payload, int qos);
  std::vector<Event> take_events();

  // For the transports made from now on. None may be open.
  void set_serving(bool serving);
  bool serving() const { return serving_; }
  InputMatcher& matcher() { return matcher_; }

  // As Host::connect.
  std::unique_ptr<host::Transport> connect(const plan::Broker& broker, mqtt::Session session,
                                           mqtt::Listener& listener);

 private:
  class SplitTransport;

  void on_connected(bool /*session_present*/) override { refused_ = false; }
  void on_subscribed() override;
  void on_refused(std::string_view filter, std::string_view cause) override;
  void on_lost(std::string_view cause) override;
  void on_message(const mqtt::Incoming& message) override;
  void on_delivery(std::uint64_t /*token*/, mqtt::Delivery /*outcome*/,
                   std::string_view /*cause*/) override {}

  // Whether a message from the input goes on to the link.
  bool passes_on(const mqtt::Incoming& message);
  void post(Event event);

  host::Host& host_;
  const store::Journal& journal_;
  const plan::Failover settings_;
  const Topics topics_;
  const std::uint64_t node_;
  InputMatcher matcher_;
  std::atomic<bool> serving_ = false;
  std::atomic<bool> refused_ = false;

  Mutex mutex_;
  std::vector<Event> events_ ABSL_GUARDED_BY(mutex_);
  std::size_t event_bytes_ ABSL_GUARDED_BY(mutex_) = 0;

  std::optional<plan::Broker> control_broker_;
  std::unique_ptr<host::Transport> control_;  // Last, as it calls back from the start.
};

}  // namespace weir::failover
