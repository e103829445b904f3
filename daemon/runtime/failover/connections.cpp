#include "failover/connections.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/text.h"
#include "input/command_text.h"

namespace weir::failover {
namespace {

// Here a broker's `client_id` is the start of every id, for access rules to go by.
std::string paired_client_id(const plan::Broker& broker, Fingerprint purpose) {
  return fmt::format("{}{:016x}", broker.client_id.empty() ? "weir" : broker.client_id,
                     purpose.bits());
}

// Only the output connection publishes whether the pair is online.
plan::Broker without_status(plan::Broker broker) {
  broker.status_topic.clear();
  return broker;
}

}  // namespace

// The input connection and, while the node serves, the output connection.
class Connections::SplitTransport final : public host::Transport, private mqtt::Listener {
 public:
  SplitTransport(Connections& connections, const plan::Broker& broker, mqtt::Session session,
                 mqtt::Listener& link)
      : connections_(connections), link_(link) {
    if (connections.serving_) {
      const std::string shared =
          paired_client_id(broker, Fingerprint().with(connections.settings_.topic));
      output_ = connections.host_.connect(broker, {.client_id = shared, .reconnects = false},
                                          output_listener_);
    }
    // This is the id that a daemon without `failover` has, so one that joins a pair keeps its
    // session.
    session.client_id = paired_client_id(broker, Fingerprint(connections.node_).with(broker.name));
    input_ = connections.host_.connect(without_status(broker), std::move(session), *this);
  }

  void subscribe(std::vector<mqtt::Subscription> subscriptions) override {
    input_->subscribe(std::move(subscriptions));
  }
  bool publish(const mqtt::Outgoing& message) override {
    return output_ && output_->publish(message);
  }

 private:
  struct OutputListener final : mqtt::Listener {
    explicit OutputListener(SplitTransport& owner) : transport(owner) {}

    void on_connected(bool /*session_present*/) override {
      transport.connections_.host_.wake(host::Worker::kPublisher);
    }
    void on_subscribed() override {}
    void on_refused(std::string_view /*filter*/, std::string_view /*cause*/) override {}
    void on_lost(std::string_view cause) override { transport.give_up(cause); }
    void on_message(const mqtt::Incoming& /*message*/) override {}
    void on_delivery(std::uint64_t token, mqtt::Delivery outcome, std::string_view cause) override {
      transport.on_delivery(token, outcome, cause);
    }

    SplitTransport& transport;
  };

  void on_connected(bool session_present) override {
    if (!session_present) {
      connections_.matcher_.forget_session();
    }
    link_.on_connected(session_present);
  }
  void on_granted(const mqtt::Grant& grant) override { link_.on_granted(grant); }
  void on_subscribed() override { link_.on_subscribed(); }
  void on_refused(std::string_view filter, std::string_view cause) override {
    link_.on_refused(filter, cause);
  }
  void on_lost(std::string_view cause) override {
    link_.on_lost(cause);
    give_up(cause);
  }
  mqtt::Flow flow() const override {
    return connections_.matcher_.wants_more() ? link_.flow() : mqtt::Flow::kStopped;
  }
  void on_message(const mqtt::Incoming& message) override {
    if (connections_.passes_on(message)) {
      link_.on_message(message);
    }
  }
  void on_delivery(std::uint64_t token, mqtt::Delivery outcome, std::string_view cause) override {
    link_.on_delivery(token, outcome, cause);
  }

  void give_up(std::string_view cause) {
    if (connections_.serving_) {
      connections_.post({Event::Kind::kCannotServe, std::string(cause)});
    }
  }

  Connections& connections_;
  mqtt::Listener& link_;
  OutputListener output_listener_{*this};
  std::unique_ptr<host::Transport> output_;
  std::unique_ptr<host::Transport> input_;
};

Connections::Connections(host::Host& host, const store::Journal& journal,
                         const plan::Failover& settings, std::uint64_t node)
    : host_(host),
      journal_(journal),
      settings_(settings),
      topics_(settings),
      node_(node),
      matcher_(host.random(), input::kLongestCommand) {}

void Connections::configure(const plan::Plan& plan) {
  matcher_.set_compared(static_cast<std::size_t>(
      std::min<std::uint64_t>(plan.limits.payload, input::kLongestCommand)));
  const auto named = std::ranges::find(plan.brokers, settings_.broker, &plan::Broker::name);
  check(named != plan.brokers.end(), "a pair's broker is in its plan");
  plan::Broker broker = without_status(*named);
  broker.rate.reset();
  if (broker == control_broker_) {
    return;
  }
  if (control_) {
    control_.reset();
    on_lost("the broker's settings have changed");
  }
  control_broker_ = broker;
  // At QoS 0 the broker queues nothing while the node is away.
  control_ = host_.connect(broker,
                           {paired_client_id(broker, Fingerprint(node_).with(topics_.beats())),
                            {{topics_.beats(), 0}, {topics_.frames_for(node_), 0}}},
                           *this);
}

bool Connections::publish(std::string_view topic, std::string_view payload, int qos) {
  return control_ && control_->publish({.topic = topic, .payload = payload, .qos = qos});
}

std::vector<Connections::Event> Connections::take_events() {
  const MutexLock lock(mutex_);
  event_bytes_ = 0;
  return std::exchange(events_, {});
}

void Connections::set_serving(bool serving) {
  const MutexLock lock(mutex_);
  serving_ = serving;
  std::erase_if(events_,
                [](const Event& event) { return event.kind == Event::Kind::kCannotServe; });
}

std::unique_ptr<host::Transport> Connections::connect(const plan::Broker& broker,
                                                      mqtt::Session session,
                                                      mqtt::Listener& listener) {
  if (broker.name != settings_.broker) {
    return host_.connect(broker, std::move(session), listener);
  }
  return std::make_unique<SplitTransport>(*this, broker, std::move(session), listener);
}

bool Connections::passes_on(const mqtt::Incoming& message) {
  if (!matcher_.admit(message)) {
    return false;
  }
  if (!topics_.holds(message.topic)) {
    if (!serving_) {
      matcher_.keep(message, host_.monotonic());
    }
    return true;
  }
  const std::optional<std::uint64_t> id = decode_mark_id(message.payload);
  if (!id || message.retained || message.topic != topics_.marks()) {
    return false;
  }
  matcher_.hear_mark(*id);
  // The mark is given the journal's present position. That would be wrong for a redelivered mark,
  // and while messages that the state already has are still to arrive.
  if (serving_ && !message.duplicate && !matcher_.awaits_applied()) {
    post({.kind = Event::Kind::kMark, .mark = {*id, journal_.next()}});
  } else {
    host_.wake(host::Worker::kEngine);
  }
  return false;
}

void Connections::on_subscribed() {
  if (!refused_) {
    post({Event::Kind::kConnected});
  }
}

void Connections::on_refused(std::string_view filter, std::string_view cause) {
  refused_ = true;
  on_lost(fmt::format("the subscription to {} was refused: {}", printable(filter), cause));
}

void Connections::on_lost(std::string_view cause) {
  post({Event::Kind::kDisconnected, std::string(cause)});
}

void Connections::on_message(const mqtt::Incoming& message) {
  if (!message.retained) {
    post({message.topic == topics_.beats() ? Event::Kind::kBeat : Event::Kind::kFrame,
          std::string(message.payload)});
  }
}

void Connections::post(Event event) {
  {
    const MutexLock lock(mutex_);
    if (event_bytes_ > kEventBytes) {
      events_ = {{Event::Kind::kDisconnected, "more was heard than the engine could take"},
                 {Event::Kind::kConnected}};
      event_bytes_ = 0;
    }
    event_bytes_ += sizeof event + event.text.size();
    events_.push_back(std::move(event));
  }
  host_.wake(host::Worker::kEngine);
}

}  // namespace weir::failover
