#include "service/link.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "service/switchboard.h"

namespace weir::service {
namespace {

std::unique_ptr<Transport> open_transport(const Wiring& wiring, const plan::Broker& broker,
                                          mqtt::Session session, mqtt::Listener& link) {
  Switchboard* const board = wiring.switchboard;
  const auto dial = [&](mqtt::Session wanted, mqtt::Listener& listener) {
    return board != nullptr ? board->connect(broker, std::move(wanted), listener)
                            : wiring.host.connect(broker, std::move(wanted), listener);
  };
  // A standby publishes nothing, and so has nothing to put right.
  return board != nullptr && !board->serving()
             ? dial(std::move(session), link)
             : wiring.read_backs.connect(broker.name, std::move(session), link, dial);
}

}  // namespace

Input input_of(const plan::Broker& broker, const mqtt::Incoming& message) {
  const MessageInput input{broker.name,      message.topic,     message.payload,
                           message.retained, message.duplicate, message.packet_id};
  const bool is_command = !broker.command_topic.empty() && message.topic == broker.command_topic;
  return is_command ? Input(CommandMessageInput{input}) : Input(input);
}

Link::Link(const Wiring& wiring, plan::Broker broker, mqtt::Session session, OnDelivery on_delivery)
    : wiring_(wiring),
      broker_(std::move(broker)),
      subscriptions_(session.subscriptions),
      session_(wiring.host, broker_.name, session),
      on_delivery_(std::move(on_delivery)),
      transport_(open_transport(wiring, broker_, std::move(session), *this)) {}

void Link::close() {
  transport_.reset();
  if (listening_) {
    wiring_.intake.submit(ConnectionInput{broker_.name, false});
  }
}

bool Link::accepts(plan::Broker broker) const {
  broker.rate = broker_.rate;
  return broker == broker_;
}

void Link::update(const plan::Broker& broker, std::vector<mqtt::Subscription> subscriptions) {
  broker_.rate = broker.rate;
  // Also when they are the same, so that a reload asks again for what was refused.
  subscriptions_ = subscriptions;
  subscribed_ = false;
  if (listening_) {
    set_problem("");
  }
  transport_->subscribe(std::move(subscriptions));
}

SinkStatus Link::status() const {
  const std::scoped_lock lock(mutex_);
  return {.name = broker_.name,
          .url = broker_.url,
          .connected = listening_,
          .is_broker = true,
          .problem = problem_,
          .received = received_,
          .session = session_.status()};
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
  on_delivery_(token, outcome, cause);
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
