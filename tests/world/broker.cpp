#include "world/broker.h"

#include <algorithm>
#include <utility>

namespace weir::test {
namespace {

constexpr std::size_t kReceiveMaximum = 20;

}  // namespace

class Broker::Client final : public host::Transport {
 public:
  explicit Client(Broker& broker) : broker_(broker) {}
  // Like the real one, it waits for open tokens before it disconnects.
  ~Client() override {
    const auto answers = [&] { return !broker_.disk_.dead() && !broker_.stalled_; };
    while (answers() && !broker_.on_the_wire_.empty()) {
      broker_.arrive();
    }
    while (answers() && !broker_.unconfirmed_.empty()) {
      broker_.confirm();
    }
    broker_.listener_ = nullptr;
    broker_.drop_connection();
  }

  void subscribe(std::vector<mqtt::Subscription> subscriptions) override {
    for (const mqtt::Subscription& old : broker_.session_.subscriptions) {
      broker_.session_.leftovers.push_back(old.filter);
    }
    broker_.session_.subscriptions = std::move(subscriptions);
    broker_.must_subscribe_ = true;
  }

  bool publish(const mqtt::Outgoing& message) override { return broker_.accept(message); }

 private:
  Broker& broker_;
};

std::unique_ptr<host::Transport> Broker::connect(mqtt::Session session, mqtt::Listener& listener) {
  check(listener_ == nullptr, "one client at a time");
  if (session.client_id != session_.client_id) {
    forget_session();
  }
  session_ = std::move(session);
  listener_ = &listener;
  told_unreachable_ = false;
  return std::make_unique<Client>(*this);
}

bool Broker::act() {
  if (listener_ == nullptr || !online_) {
    return listener_ != nullptr && act_while_offline();
  }
  const mqtt::Flow flow = listener_->flow();
  const bool is_awaited = must_subscribe_ || !on_the_wire_.empty() || !unconfirmed_.empty();
  const bool is_read =
      flow == mqtt::Flow::kOpen || (flow == mqtt::Flow::kAnswersOnly && is_awaited);
  const bool can_deliver = is_read && unacknowledged_ < std::min(queue_.size(), kReceiveMaximum);
  const bool can_read = !stalled_ && !on_the_wire_.empty();
  const bool can_answer = !stalled_ && !unconfirmed_.empty();
  if (!must_subscribe_ && !can_deliver && unacknowledged_ == 0 && !can_read && !can_answer) {
    return false;
  }
  const std::uint64_t choice = random_() % 5;
  if (choice == 0 && must_subscribe_) {
    subscribe();
  } else if (choice == 1 && can_deliver) {
    deliver();
  } else if (choice == 2 && unacknowledged_ > 0) {
    queue_.pop_front();
    --unacknowledged_;
  } else if (choice == 3 && can_read) {
    arrive();
  } else if (choice == 4 && can_answer) {
    confirm();
  }
  return true;
}

bool Broker::act_while_offline() {
  if (now_ < reconnects_at_) {
    return false;
  }
  if (reachable_) {
    online_ = true;
    served_.clear();
    if (renumbers_) {
      last_packet_id_ = 0;
      for (Queued& message : queue_) {
        message.packet_id = next_packet_id();
      }
    }
    must_subscribe_ = true;
    ++connections_;
    listener_->on_connected(std::exchange(has_session_, true));
    return true;
  }
  if (std::exchange(told_unreachable_, true)) {
    return false;
  }
  listener_->on_lost("unreachable");
  return true;
}

// A filter stays in the session unless the client remembers to drop it.
void Broker::subscribe() {
  must_subscribe_ = false;
  for (const std::string& leftover : std::exchange(session_.leftovers, {})) {
    std::erase(filters_, leftover);
  }
  for (const mqtt::Subscription& subscription : session_.subscriptions) {
    std::erase(filters_, subscription.filter);
    filters_.push_back(subscription.filter);
    qos_[subscription.filter] = subscription.qos;
    patterns_.try_emplace(subscription.filter, *TopicPattern::parse(subscription.filter));
  }
  std::ranges::sort(filters_);
  const std::vector<std::string> served = std::exchange(served_, {});
  std::vector<std::string_view> named;
  for (const mqtt::Subscription& subscription : session_.subscriptions) {
    served_.push_back(subscription.filter);
    const bool is_new = std::ranges::count(served, subscription.filter) == 0;
    for (const auto& [topic, payload] : retained_) {
      if (is_new && patterns_.at(subscription.filter).match(topic, named)) {
        enqueue(topic, payload, subscription.qos, true);
      }
    }
  }
  listener_->on_subscribed();
}

std::uint16_t Broker::next_packet_id() {
  last_packet_id_ = static_cast<std::uint16_t>((last_packet_id_ % 65'535) + 1);
  return last_packet_id_;
}

void Broker::enqueue(std::string topic, std::string payload, int qos, bool retained) {
  if (qos == 0 && !online_) {
    return;
  }
  const std::uint16_t packet_id = qos == 0 ? 0 : next_packet_id();
  queue_.push_back({std::move(topic), std::move(payload), packet_id, retained});
}

void Broker::deliver() {
  const Queued& message = queue_[unacknowledged_++];
  listener_->on_message({.topic = message.topic,
                         .payload = message.payload,
                         .qos = message.packet_id == 0 ? 0 : 1,
                         .retained = message.retained,
                         .duplicate = message.duplicate,
                         .packet_id = message.packet_id,
                         .origin = message.retained
                                       ? std::optional<std::string_view>(origins_[message.topic])
                                       : std::nullopt});
  if (on_taken && !disk_.dead()) {
    on_taken(message.payload);
  }
}

bool Broker::accept(const mqtt::Outgoing& message) {
  const std::size_t window = singly_ > 0 ? 1 : kReceiveMaximum;
  if (!online_ || disk_.dead() || on_the_wire_.size() + unconfirmed_.size() >= window) {
    return false;
  }
  if (message.retain) {
    origins_[std::string(message.topic)] = message.origin;
  }
  on_the_wire_.emplace_back(message.token,
                            Publication{std::string(message.topic), std::string(message.payload),
                                        std::string(message.id), message.retain});
  if (on_sent) {
    on_sent(on_the_wire_.back().second);
  }
  return true;
}

void Broker::arrive() {
  auto [token, publication] = std::move(on_the_wire_.front());
  on_the_wire_.pop_front();
  const mqtt::Delivery outcome = judge ? judge(publication) : mqtt::Delivery::kConfirmed;
  if (outcome == mqtt::Delivery::kHungUp) {
    hang_up(token);
    return;
  }
  unconfirmed_.push_back({token, outcome, received_.size()});
  if (outcome == mqtt::Delivery::kConfirmed) {
    keep(publication);
    publish(publication.topic, publication.payload);
    received_.push_back(std::move(publication));
  }
}

// The client can tell which publication it was only if no other was open.
void Broker::hang_up(std::uint64_t token) {
  reconnects_at_ = now_ + kReconnectAfter;
  if (on_the_wire_.empty() && unconfirmed_.empty()) {
    listener_->on_delivery(token, mqtt::Delivery::kHungUp, "the broker hung up");
  } else {
    unconfirmed_.push_back({token});
  }
  drop_connection();
}

void Broker::keep(const Publication& publication) {
  if (publication.retain && publication.payload.empty()) {
    retained_.erase(publication.topic);
  } else if (publication.retain) {
    retained_[publication.topic] = publication.payload;
  }
}

void Broker::confirm() {
  const Unconfirmed oldest = unconfirmed_.front();
  unconfirmed_.pop_front();
  singly_ -= singly_ > 0 ? 1 : 0;
  listener_->on_delivery(oldest.token, oldest.outcome, "as the test wishes");
  if (on_confirmed && oldest.outcome == mqtt::Delivery::kConfirmed) {
    on_confirmed(received_[oldest.index]);
  }
}

void Broker::drop_connection() {
  // One more may have been sent into the dead connection, and so comes back with DUP though new.
  const std::size_t sent = std::min<std::size_t>(unacknowledged_ + (random_() % 2), queue_.size());
  for (std::size_t index = 0; index < sent; ++index) {
    queue_[index].duplicate = true;
  }
  unacknowledged_ = 0;
  std::erase_if(queue_, [](const Queued& message) { return message.packet_id == 0; });
  for (const auto& [token, publication] : std::exchange(on_the_wire_, {})) {
    unconfirmed_.push_back({token});
  }
  const std::deque<Unconfirmed> open = std::exchange(unconfirmed_, {});
  singly_ = listener_ == nullptr ? 0 : std::max(singly_, open.size());
  if (std::exchange(online_, false) && listener_ != nullptr) {
    for (const Unconfirmed& each : open) {
      listener_->on_delivery(each.token, mqtt::Delivery::kRetry, "the connection broke");
    }
    listener_->on_lost("the connection broke");
  }
}

void Broker::publish(std::string topic, std::string payload) {
  std::vector<std::string_view> named;
  const auto filter = std::ranges::find_if(
      filters_, [&](const std::string& each) { return patterns_.at(each).match(topic, named); });
  if (filter != filters_.end()) {
    enqueue(std::move(topic), std::move(payload), qos_.at(*filter), false);
  }
}

void Broker::set_reachable(bool reachable) {
  reachable_ = reachable;
  if (!reachable) {
    drop_connection();
  }
}

void Broker::restart_with(Retained retained) {
  drop_connection();
  retained_ = std::move(retained);
}

void Broker::forget_session() {
  drop_connection();
  has_session_ = false;
  filters_.clear();
  queue_.clear();
  last_packet_id_ = 0;
}

std::vector<std::string> Broker::payloads_on(std::string_view topic) const {
  std::vector<std::string> payloads;
  for (const Publication& publication : received_) {
    if (publication.topic == topic) {
      payloads.push_back(publication.payload);
    }
  }
  return payloads;
}

}  // namespace weir::test
