#include "service/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "service/switchboard.h"

namespace weir::service {
namespace {

using Fate = store::Outbox::Fate;

// Then the other brokers have their turn.
constexpr int kOutputsPerTurn = 256;
constexpr Duration kPauseWhenBusy = 200 * kMillisecond;
// Under `rate`, a late wake-up is made up for, but no more than this.
constexpr double kRateCatchUp = 5 * kMillisecond;
constexpr Duration kRefusalLogGap = 10 * kSecond;

Fate fate_of(mqtt::Delivery outcome) {
  if (outcome == mqtt::Delivery::kRetry) {
    return Fate::kOpen;
  }
  return outcome == mqtt::Delivery::kConfirmed ? Fate::kDelivered : Fate::kRefused;
}

}  // namespace

Input input_of(const plan::Broker& broker, const mqtt::Incoming& message) {
  const MessageInput input{broker.name,      message.topic,     message.payload,
                           message.retained, message.duplicate, message.packet_id};
  const bool is_command = !broker.command_topic.empty() && message.topic == broker.command_topic;
  return is_command ? Input(CommandMessageInput{input}) : Input(input);
}

Link::Link(const Wiring& wiring, plan::Broker broker, mqtt::Session session)
    : wiring_(wiring),
      broker_(std::move(broker)),
      subscriptions_(session.subscriptions),
      session_(wiring.host, broker_.name, session),
      began_(wiring.timeline.steady()),
      resume_at_(began_),
      quiet_until_(began_),
      transport_(wiring.switchboard != nullptr
                     ? wiring.switchboard->connect(broker_, std::move(session), *this)
                     : wiring.host.connect(broker_, std::move(session), *this)) {}

void Link::close() {
  transport_.reset();
  wiring_.outbox.rewind(broker_.name);
  if (listening_) {
    wiring_.intake.submit(ConnectionInput{broker_.name, false});
  }
}

bool Link::accepts(plan::Broker broker) const {
  broker.rate = broker_.rate;
  return broker == broker_;
}

void Link::update(const plan::Broker& broker, std::vector<mqtt::Subscription> subscriptions) {
  if (std::exchange(broker_.rate, broker.rate) != broker.rate) {
    next_turn_ = 0;
  }
  // Also when they are the same, so that a reload asks again for what was refused.
  subscriptions_ = subscriptions;
  subscribed_ = false;
  if (listening_) {
    set_problem("");
  }
  transport_->subscribe(std::move(subscriptions));
}

Duration Link::pump() {
  if (!online_) {
    wiring_.outbox.expire(broker_.name, wiring_.timeline.steady());
    return kNever;
  }
  for (int sent = 0; sent < kOutputsPerTurn; ++sent) {
    const Time now = wiring_.timeline.steady();
    const Time turn = std::max(resume_at_.load(), began_ + static_cast<Duration>(next_turn_));
    if (turn > now) {
      return turn - now;
    }
    const std::optional<store::Outbox::Parcel> parcel =
        wiring_.outbox.take(broker_.name, now, buffer_);
    if (!parcel) {
      return kNever;
    }
    if (!send(*parcel, now)) {
      wiring_.outbox.put_back(broker_.name, parcel->token);
      return kNever;
    }
    if (broker_.rate) {
      next_turn_ = std::max(next_turn_, static_cast<double>(now - began_) - kRateCatchUp) +
                   std::min(kSecond / *broker_.rate, static_cast<double>(kLongestDuration));
    }
  }
  return 0;
}

bool Link::send(const store::Outbox::Parcel& parcel, Time now) {
  const store::Output& output = parcel.output;
  if (output.notice) {
    wiring_.keeper.secure(output.ticket.position);
  }
  const std::string id = store::weir_id(output, wiring_.folder.id());
  mqtt::Outgoing message{.topic = output.topic,
                         .payload = output.payload,
                         .qos = output.qos,
                         .retain = output.retain,
                         .id = id,
                         .token = parcel.token};
  if (output.expires != kNever) {
    message.expires_in = output.expires - now;
  }
  return transport_->publish(message);
}

BrokerStatus Link::status() const {
  const std::scoped_lock lock(mutex_);
  BrokerStatus status{broker_.name, broker_.url, listening_, problem_, received_};
  status.session = session_.status();
  return status;
}

void Link::on_connected(bool session_present) {
  if (!session_present) {
    wiring_.intake.submit(NewSessionInput{broker_.name});
  }
  set_problem("");
  say(Severity::kInfo, fmt::format("connected to {}{}", broker_.url,
                                   session_present ? ", resuming the session" : ""));
  session_.on_connected(session_present);
  online_ = true;
  wiring_.host.wake(Worker::kPublisher);
}

void Link::on_subscribed() {
  if (!listening_.exchange(true)) {
    wiring_.intake.submit(ConnectionInput{broker_.name, true});
  }
  subscribed_ = true;
  wiring_.host.wake(Worker::kPublisher);
}

void Link::on_refused(std::string_view filter, std::string_view cause) {
  const std::string problem =
      fmt::format("the subscription to {} was refused: {}", printable(filter), cause);
  set_problem(problem);
  say(Severity::kError, problem);
}

void Link::on_lost(std::string_view cause) {
  const bool was_online = online_.exchange(false);
  subscribed_ = false;
  has_failed_ = true;
  if (listening_.exchange(false)) {
    wiring_.intake.submit(ConnectionInput{broker_.name, false});
  }
  if (set_problem(std::string(cause))) {
    say(Severity::kWarning,
        fmt::format("{} {}: {}; trying again", was_online ? "lost" : "cannot connect to",
                    broker_.url, cause));
  }
  wiring_.host.wake(Worker::kPublisher);
}

void Link::on_message(const mqtt::Incoming& message) {
  received_.fetch_add(1, std::memory_order_relaxed);
  wiring_.intake.submit(input_of(broker_, message));
}

void Link::on_delivery(std::uint64_t token, mqtt::Delivery outcome, std::string_view cause) {
  const Time now = wiring_.timeline.steady();
  if (outcome == mqtt::Delivery::kRetry) {
    resume_at_ = now + kPauseWhenBusy;
  } else if (outcome == mqtt::Delivery::kRefused && now >= quiet_until_) {
    quiet_until_ = now + kRefusalLogGap;
    say(Severity::kError, fmt::format("an output was refused, and is dropped: {}", cause));
  }
  const store::Outbox::Settled settled =
      wiring_.outbox.settle(broker_.name, token, fate_of(outcome));
  if (settled.mark) {
    wiring_.intake.submit(DeliveredInput{broker_.name, *settled.mark});
  }
  if (!settled.emptied) {
    wiring_.host.wake(Worker::kPublisher);
  }
}

bool Link::set_problem(std::string problem) {
  const std::scoped_lock lock(mutex_);
  std::swap(problem_, problem);
  return problem != problem_;
}

void Link::say(Severity severity, std::string_view what) const {
  wiring_.host.log(severity, fmt::format("broker {}: {}", broker_.name, what));
}

}  // namespace weir::service
