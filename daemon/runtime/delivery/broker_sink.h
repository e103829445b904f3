// A broker as a sink: it publishes over the broker's link, no faster than its `rate`.
// The publisher's worker drives it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "delivery/broker_link.h"
#include "delivery/loop.h"
#include "delivery/loop_owner.h"

namespace weir::delivery {

class BrokerSink final : private Sink {
 public:
  BrokerSink(const SinkContext& context, const plan::Broker& broker, mqtt::Session session);

  BrokerLink& link() { return link_; }
  // As BrokerLink::update. What the broker has refused is tried again at once.
  void update(const plan::Broker& broker, std::vector<mqtt::Subscription> subscriptions);

  // Returns when it needs its next turn.
  Time pump() { return loop_.pump(*this); }

  // Any thread. Leaves out the backlog.
  SinkStatus status() const;

 private:
  Time room_at(Time now) const override;
  bool offer(const store::Output& output, std::uint64_t token, Time now) override;
  void on_delivery(std::uint64_t tagged_token, mqtt::Delivery outcome, std::string_view cause);

  const SinkContext context_;
  const Time began_;
  double next_turn_ = 0;  // Under `rate`, in microseconds since `began_`.
  LoopOwner owner_;
  DeliveryLoop loop_;
  BrokerLink link_;  // Last, as it answers until it is destroyed.
};

}  // namespace weir::delivery
