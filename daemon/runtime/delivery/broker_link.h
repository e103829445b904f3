// The connection to one broker. It submits what the broker sends to the intake, and BrokerSink
// publishes over it. The publisher's worker owns it, and the transport calls it from threads of its
// own.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "delivery/session_watch.h"
#include "delivery/status.h"
#include "durability/disk_worker.h"
#include "host/host.h"
#include "input/intake.h"
#include "input/stamp_clock.h"
#include "store/outbox.h"

namespace weir::delivery {

// The parts of the core that sinks work with.
struct SinkContext {
  host::Host& host;
  const input::StampClock& clock;
  const store::Folder& folder;
  input::Intake& intake;
  durability::DiskWorker& disk_worker;
  store::Outbox& outbox;
  host::Connect connect;
};

// What a broker has sent: a command, or a message for the sources.
input::Input input_of(const plan::Broker& broker, const mqtt::Incoming& message);

class BrokerLink final : private mqtt::Listener {
 public:
  // Gets the arguments of mqtt::Listener::on_delivery.
  using OnDelivery = std::function<void(std::uint64_t, mqtt::Delivery, std::string_view)>;

  BrokerLink(const SinkContext& context, plan::Broker broker, mqtt::Session session,
             OnDelivery on_delivery);
  BrokerLink(const BrokerLink&) = delete;
  BrokerLink& operator=(const BrokerLink&) = delete;

  // Disconnects, and tells the engine. Only `status` may follow.
  void close();

  const plan::Broker& broker() const { return broker_; }
  const std::vector<mqtt::Subscription>& subscriptions() const { return subscriptions_; }

  // Whether it can take these settings without connecting again.
  bool accepts(plan::Broker broker) const;
  void update(const plan::Broker& broker, std::vector<mqtt::Subscription> subscriptions);

  bool is_online() const { return online_; }
  // As mqtt::Connection::publish.
  [[nodiscard]] bool publish(const mqtt::Outgoing& message) { return transport_->publish(message); }

  // Whether the broker has answered for the subscriptions asked for last.
  bool subscribed() const { return subscribed_; }
  bool has_failed() const { return has_failed_; }
  bool is_down() const { return has_failed_ && !online_; }
  // Any thread. Leaves out the outputs.
  SinkStatus status() const;

 private:
  void on_connected(bool session_present) override;
  void on_granted(const mqtt::Grant& grant) override { session_.on_granted(grant); }
  void on_subscribed() override;
  void on_refused(std::string_view filter, std::string_view cause) override;
  void on_lost(std::string_view cause) override;
  mqtt::Flow flow() const override { return context_.intake.flow(); }
  void on_message(const mqtt::Incoming& message) override;
  void on_delivery(std::uint64_t token, mqtt::Delivery outcome, std::string_view cause) override;

  // Returns whether the problem differs from the last.
  bool set_problem(std::string problem);
  void say(host::Severity severity, std::string_view what) const;

  SinkContext context_;
  plan::Broker broker_;  // Only `rate` changes.
  std::vector<mqtt::Subscription> subscriptions_;
  SessionWatch session_;
  const OnDelivery on_delivery_;

  std::atomic<bool> online_ = false;
  std::atomic<bool> listening_ = false;  // What the last ConnectionInput said.
  std::atomic<bool> subscribed_ = false;
  std::atomic<bool> has_failed_ = false;
  std::atomic<std::uint64_t> received_ = 0;

  mutable Mutex mutex_;
  std::string problem_ ABSL_GUARDED_BY(mutex_);

  std::unique_ptr<host::Transport> transport_;  // Last, as it calls back from the start.
};

}  // namespace weir::delivery
