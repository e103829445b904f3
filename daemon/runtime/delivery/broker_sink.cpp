#include "delivery/broker_sink.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace weir::delivery {
namespace {

// Under `rate`, a late wake-up is made up for, but no more than this.
constexpr double kRateCatchUp = 5 * kMillisecond;

// The lowest bits of the transport's token say what kind of message it is.
constexpr std::uint64_t kIsAcknowledged = 1;
constexpr std::uint64_t kIsNotice = 2;
constexpr unsigned kTagBits = 2;

// The link reports a broken connection itself, so that cause is not passed on. A forbidden topic is
// the fault of a setting, and all that waits behind the message is forbidden too, so a notice waits
// for the mended rule. Results may be dropped, lest they fill the queue.
Answer answer_of(mqtt::Delivery outcome, std::string_view cause, std::uint64_t tags) {
  switch (outcome) {
    case mqtt::Delivery::kConfirmed:
      return {(tags & kIsAcknowledged) != 0 ? Verdict::kTaken : Verdict::kWritten};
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
    case mqtt::Delivery::kForbidden:
      return {(tags & kIsNotice) != 0 ? Verdict::kBusy : Verdict::kDeclined, cause};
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

bool BrokerSink::offer(const store::Output& output, std::uint64_t token, Time now) {
  const std::string id = store::weir_id(output, context_.folder.id());
  mqtt::Outgoing message{.topic = output.topic,
                         .payload = output.payload,
                         .qos = output.qos,
                         .retain = output.retain,
                         .id = id,
                         .token = (token << kTagBits) | (output.qos > 0 ? kIsAcknowledged : 0) |
                                  (output.notice ? kIsNotice : 0)};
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
  if (loop_.answer(tagged_token >> kTagBits, answer_of(outcome, cause, tagged_token))) {
    context_.host.wake(host::Worker::kPublisher);
  }
}

SinkStatus BrokerSink::status() const {
  SinkStatus status = link_.status();
  status.trouble = loop_.trouble();
  return status;
}

}  // namespace weir::delivery
