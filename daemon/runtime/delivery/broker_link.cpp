#include "delivery/broker_link.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"

namespace weir::delivery {

input::Input input_of(const plan::Broker& broker, const mqtt::Incoming& message) {
  const input::MessageInput input{broker.name,      message.topic,     message.payload,
                                  message.retained, message.duplicate, message.packet_id};
  const bool is_command = !broker.command_topic.empty() && message.topic == broker.command_topic;
  return is_command ? input::Input(input::CommandMessageInput{input}) : input::Input(input);
}

BrokerLink::BrokerLink(const SinkContext& context, plan::Broker broker, mqtt::Session session,
                       OnDelivery on_delivery)
    : context_(context),
      broker_(std::move(broker)),
      subscriptions_(session.subscriptions),
      session_(context.host, broker_.name, session),
      on_delivery_(std::move(on_delivery)),
      transport_(context.connect(broker_, std::move(session), *this)) {}

void BrokerLink::close() {
  transport_.reset();
  if (listening_ || online_) {
    context_.intake.submit(input::ConnectionInput{broker_.name, false});
  }
}

bool BrokerLink::accepts(plan::Broker broker) const {
  broker.rate = broker_.rate;
  return broker == broker_;
}

void BrokerLink::update(const plan::Broker& broker, std::vector<mqtt::Subscription> subscriptions) {
  broker_.rate = broker.rate;
  // Also when they are the same, so that a reload asks again for what was refused.
  subscriptions_ = subscriptions;
  subscribed_ = false;
  if (listening_) {
    set_problem("");
  }
  transport_->subscribe(std::move(subscriptions));
}

SinkStatus BrokerLink::status() const {
  const MutexLock lock(mutex_);
  return {.name = broker_.name,
          .url = broker_.url,
          .connected = listening_,
          .is_broker = true,
          .problem = problem_,
          .received = received_,
          .session = session_.status()};
}

void BrokerLink::on_connected(bool session_present) {
  if (!session_present) {
    context_.intake.submit(input::NewSessionInput{broker_.name});
  }
  set_problem("");
  say(host::Severity::kInfo, fmt::format("connected to {}{}", broker_.url,
                                         session_present ? ", resuming the session" : ""));
  session_.on_connected(session_present);
  online_ = true;
  context_.host.wake(host::Worker::kPublisher);
}

void BrokerLink::on_subscribed() {
  if (!listening_.exchange(true)) {
    context_.intake.submit(input::ConnectionInput{broker_.name, true});
  }
  subscribed_ = true;
  context_.host.wake(host::Worker::kPublisher);
}

void BrokerLink::on_refused(std::string_view filter, std::string_view cause) {
  const std::string problem =
      fmt::format("the subscription to {} was refused: {}", printable(filter), cause);
  set_problem(problem);
  say(host::Severity::kError, problem);
}

void BrokerLink::on_lost(std::string_view cause) {
  const bool was_online = online_.exchange(false);
  subscribed_ = false;
  has_failed_ = true;
  // A session brings messages also before its subscriptions stand.
  if (listening_.exchange(false) || was_online) {
    context_.intake.submit(input::ConnectionInput{broker_.name, false});
  }
  if (set_problem(std::string(cause))) {
    say(host::Severity::kWarning,
        fmt::format("{} {}: {}; trying again", was_online ? "lost" : "cannot connect to",
                    broker_.url, cause));
  }
  context_.host.wake(host::Worker::kPublisher);
}

void BrokerLink::on_message(const mqtt::Incoming& message) {
  received_.fetch_add(1, std::memory_order_relaxed);
  context_.intake.submit(input_of(broker_, message));
}

void BrokerLink::on_delivery(std::uint64_t token, mqtt::Delivery outcome, std::string_view cause) {
  on_delivery_(token, outcome, cause);
}

bool BrokerLink::set_problem(std::string problem) {
  const MutexLock lock(mutex_);
  std::swap(problem_, problem);
  return problem != problem_;
}

void BrokerLink::say(host::Severity severity, std::string_view what) const {
  context_.host.log(severity, fmt::format("broker {}: {}", broker_.name, what));
}

}  // namespace weir::delivery
