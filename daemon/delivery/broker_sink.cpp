#include "delivery/broker_sink.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace weir::delivery {
namespace {

// Under `rate`, a late wake-up is made up for, but no more than this.
constexpr double kRateCatchUp = 5 * kMillisecond;

// The link reports a broken connection itself, so that cause is not passed on.
Answer answer_of(mqtt::Delivery outcome, std::string_view cause, bool is_acknowledged) {
  switch (outcome) {
    case mqtt::Delivery::kConfirmed:
      return {is_acknowledged ? Verdict::kTaken : Verdict::kWritten};
    case mqtt::Delivery::kRetry:
      break;
    case mqtt::Delivery::kRefused:
      return {Verdict::kImpossible, cause};
    case mqtt::Delivery::kBusy:
      return {Verdict::kBusy, cause};
    case mqtt::Delivery::kDeclined:
      return {Verdict::kDeclined, cause};
    case mqtt::Delivery::kHungUp:
      return {Verdict::kHungUp, cause};
  }
  return {Verdict::kFailed};
}

}  // namespace

BrokerSink::BrokerSink(const SinkContext& context, const plan::Broker& broker,
                       mqtt::Session session)
    : context_(context),
      began_(context.clock.steady()),
      owner_(context, "broker", broker.name),
      loop_(context.outbox, broker.name, false, owner_),
      link_(context, broker, std::move(session), std::bind_front(&BrokerSink::on_delivery, this)) {}

void BrokerSink::update(const plan::Broker& broker, std::vector<mqtt::Subscription> subscriptions) {
  next_turn_ = broker.rate == link_.broker().rate ? next_turn_ : 0;
  link_.update(broker, std::move(subscriptions));
  loop_.restart();
}

Time BrokerSink::room_at(Time /*now*/) const {
  return link_.is_online() ? began_ + static_cast<Duration>(next_turn_) : kNever;
}

// The lowest bit of the transport's token says whether the broker acknowledges the message.
bool BrokerSink::offer(const store::Output& output, std::uint64_t token, Time now) {
  const std::string id = store::weir_id(output, context_.folder.id());
  mqtt::Outgoing message{.topic = output.topic,
                         .payload = output.payload,
                         .qos = output.qos,
                         .retain = output.retain,
                         .id = id,
                         .token = (token * 2) + (output.qos > 0 ? 1 : 0)};
  if (output.expires != kNever) {
    message.expires_in = output.expires - now;
  }
  if (!link_.publish(message)) {
    return false;
  }
  if (const std::optional<double> rate = link_.broker().rate) {
    next_turn_ = std::max(next_turn_, static_cast<double>(now - began_) - kRateCatchUp) +
                 std::min(kSecond / *rate, static_cast<double>(kLongestDuration));
  }
  return true;
}

void BrokerSink::on_delivery(std::uint64_t tagged_token, mqtt::Delivery outcome,
                             std::string_view cause) {
  if (loop_.answer(tagged_token / 2, answer_of(outcome, cause, tagged_token % 2 == 1))) {
    context_.host.wake(host::Worker::kPublisher);
  }
}

SinkStatus BrokerSink::status() const {
  SinkStatus status = link_.status();
  status.trouble = loop_.trouble();
  return status;
}

}  // namespace weir::delivery
