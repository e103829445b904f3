#include "service/switchboard.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/text.h"
#include "service/command_text.h"

namespace weir::service {
namespace {

// Here a broker's `client_id` is the start of every id, for access rules to go by.
std::string paired_client_id(const plan::Broker& broker, Fingerprint purpose) {
  return fmt::format("{}{:016x}", broker.client_id.empty() ? "weir" : broker.client_id,
                     purpose.bits());
}

// Only the voice says whether the pair is online.
plan::Broker without_status(plan::Broker broker) {
  broker.status_topic.clear();
  return broker;
}

}  // namespace

// The input and, while the node serves, the voice.
class Switchboard::Trunk final : public Transport, private mqtt::Listener {
 public:
  Trunk(Switchboard& board, const plan::Broker& broker, mqtt::Session session, mqtt::Listener& link)
      : board_(board), link_(link) {
    if (board.serving_) {
      const std::string shared =
          paired_client_id(broker, Fingerprint().with(board.settings_.topic));
      voice_ =
          board.host_.connect(broker, {.client_id = shared, .reconnects = false}, voice_events_);
    }
    // The id of a daemon on its own, so one that joins a pair keeps its session.
    session.client_id = paired_client_id(broker, Fingerprint(board.node_).with(broker.name));
    input_ = board.host_.connect(without_status(broker), std::move(session), *this);
  }

  void subscribe(std::vector<mqtt::Subscription> subscriptions) override {
    input_->subscribe(std::move(subscriptions));
  }
  bool publish(const mqtt::Outgoing& message) override {
    return voice_ && voice_->publish(message);
  }

 private:
  struct VoiceEvents final : mqtt::Listener {
    explicit VoiceEvents(Trunk& owner) : trunk(owner) {}

    void on_connected(bool /*session_present*/) override {
      trunk.board_.host_.wake(Worker::kPublisher);
    }
    void on_subscribed() override {}
    void on_refused(std::string_view /*filter*/, std::string_view /*cause*/) override {}
    void on_lost(std::string_view cause) override { trunk.give_up(cause); }
    void on_message(const mqtt::Incoming& /*message*/) override {}
    void on_delivery(std::uint64_t token, mqtt::Delivery outcome, std::string_view cause) override {
      trunk.on_delivery(token, outcome, cause);
    }

    Trunk& trunk;
  };

  void on_connected(bool session_present) override {
    if (!session_present) {
      board_.shadow_.forget_session();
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
  mqtt::Flow flow() const override { return link_.flow(); }
  void on_message(const mqtt::Incoming& message) override {
    if (board_.screen(message)) {
      link_.on_message(message);
    }
  }
  void on_delivery(std::uint64_t token, mqtt::Delivery outcome, std::string_view cause) override {
    link_.on_delivery(token, outcome, cause);
  }

  void give_up(std::string_view cause) {
    if (board_.serving_) {
      board_.post({Event::Kind::kCannotServe, std::string(cause)});
    }
  }

  Switchboard& board_;
  mqtt::Listener& link_;
  VoiceEvents voice_events_{*this};
  std::unique_ptr<Transport> voice_;
  std::unique_ptr<Transport> input_;
};

Switchboard::Switchboard(Host& host, const store::Journal& journal, const plan::Failover& settings,
                         std::uint64_t node)
    : host_(host),
      journal_(journal),
      settings_(settings),
      topics_(settings.topic),
      node_(node),
      shadow_(host.random(), kLongestCommand) {}

void Switchboard::configure(const plan::Plan& plan) {
  shadow_.set_compared(
      static_cast<std::size_t>(std::min<std::uint64_t>(plan.limits.payload, kLongestCommand)));
  const auto named = std::ranges::find(plan.brokers, settings_.broker, &plan::Broker::name);
  check(named != plan.brokers.end(), "a pair's broker is in its plan");
  plan::Broker broker = without_status(*named);
  broker.rate.reset();
  if (broker == dialled_) {
    return;
  }
  if (line_) {
    line_.reset();
    on_lost("the broker's settings have changed");
  }
  dialled_ = broker;
  // At QoS 0 the broker queues nothing while the node is away.
  line_ = host_.connect(broker,
                        {paired_client_id(broker, Fingerprint(node_).with(topics_.beats())),
                         {{topics_.beats(), 0}, {topics_.frames_for(node_), 0}}},
                        *this);
}

bool Switchboard::publish(std::string_view topic, std::string_view payload, int qos) {
  return line_ && line_->publish({.topic = topic, .payload = payload, .qos = qos});
}

std::vector<Switchboard::Event> Switchboard::take_events() {
  const std::scoped_lock lock(mutex_);
  event_bytes_ = 0;
  return std::exchange(events_, {});
}

void Switchboard::set_serving(bool serving) {
  const std::scoped_lock lock(mutex_);
  serving_ = serving;
  std::erase_if(events_,
                [](const Event& event) { return event.kind == Event::Kind::kCannotServe; });
}

std::unique_ptr<Transport> Switchboard::connect(const plan::Broker& broker, mqtt::Session session,
                                                mqtt::Listener& listener) {
  if (broker.name != settings_.broker) {
    return host_.connect(broker, std::move(session), listener);
  }
  return std::make_unique<Trunk>(*this, broker, std::move(session), listener);
}

bool Switchboard::screen(const mqtt::Incoming& message) {
  if (!shadow_.admit(message)) {
    return false;
  }
  if (!topics_.holds(message.topic)) {
    if (!serving_) {
      shadow_.keep(message, host_.monotonic());
    }
    return true;
  }
  const std::optional<std::uint64_t> id = failover::decode_mark_id(message.payload);
  if (!id || message.retained || message.topic != topics_.marks()) {
    return false;
  }
  shadow_.hear_mark(*id);
  // A mark sent again, or one ahead of messages that the state has, is not where the journal ends.
  if (serving_ && !message.duplicate && !shadow_.owes()) {
    post({.kind = Event::Kind::kMark, .mark = {*id, journal_.next()}});
  } else {
    host_.wake(Worker::kEngine);
  }
  return false;
}

void Switchboard::on_subscribed() {
  if (!refused_) {
    post({Event::Kind::kLineUp});
  }
}

void Switchboard::on_refused(std::string_view filter, std::string_view cause) {
  refused_ = true;
  on_lost(fmt::format("the subscription to {} was refused: {}", printable(filter), cause));
}

void Switchboard::on_lost(std::string_view cause) {
  post({Event::Kind::kLineDown, std::string(cause)});
}

void Switchboard::on_message(const mqtt::Incoming& message) {
  if (!message.retained) {
    post({message.topic == topics_.beats() ? Event::Kind::kBeat : Event::Kind::kFrame,
          std::string(message.payload)});
  }
}

void Switchboard::post(Event event) {
  {
    const std::scoped_lock lock(mutex_);
    if (event_bytes_ > kEventBytes) {
      events_ = {{Event::Kind::kLineDown, "more was heard than the engine could take"},
                 {Event::Kind::kLineUp}};
      event_bytes_ = 0;
    }
    event_bytes_ += sizeof event + event.text.size();
    events_.push_back(std::move(event));
  }
  host_.wake(Worker::kEngine);
}

}  // namespace weir::service
