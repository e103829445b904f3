#include "world/hub.h"

#include <algorithm>
#include <utility>

#include "base/topic.h"

namespace weir::test {
namespace {

constexpr std::size_t kInFlight = 20;
constexpr Duration kReconnectAfter = 200 * kMillisecond;

}  // namespace

// Behaves as mqtt::Connection does.
class Hub::Client final : public host::Transport {
 public:
  Client(Hub& hub, Uplink& uplink, mqtt::Session session, mqtt::Listener& listener)
      : hub_(hub), uplink_(uplink), session_(std::move(session)), listener_(listener) {
    dial(0);
  }

  // What is on its way may still arrive. A living client waits for its open tokens.
  ~Client() override {
    if (wire_ == nullptr) {
      return;
    }
    const bool dead = uplink_.disk->dead();
    while (!dead && !uplink_.cut && arrived_ < open_.size() && !wire_->up.empty()) {
      const Packet packet = std::move(wire_->up.front());
      wire_->up.pop_front();
      packet.effect();
    }
    if (!dead) {
      answer_open_tokens(uplink_.cut ? 0 : arrived_);
    }
    wire_->client = nullptr;
    wire_->down.clear();
    wire_->up.resize(hub_.random_() % (wire_->up.size() + 1));
    hub_.send(wire_->up, [&hub = hub_, wire = wire_] { hub.close(*wire); });
  }

  void subscribe(std::vector<mqtt::Subscription> subscriptions) override {
    for (const mqtt::Subscription& old : session_.subscriptions) {
      session_.leftovers.push_back(old.filter);
    }
    session_.subscriptions = std::move(subscriptions);
    if (online_) {
      send_subscriptions();
    }
  }

  bool publish(const mqtt::Outgoing& message) override {
    if (!online_ || uplink_.disk->dead() || open_.size() >= kInFlight) {
      return false;
    }
    if (!message.id.empty() && uplink_.on_output) {
      uplink_.on_output();
    }
    open_.push_back(message.token);
    const Broker::Publication publication{std::string(message.topic), std::string(message.payload),
                                          std::string(message.id), message.retain};
    request([&hub = hub_, wire = wire_, publication, qos = message.qos,
             origin = std::string(message.origin)] {
      if (publication.retain) {
        hub.retain({.topic = publication.topic, .payload = publication.payload, .origin = origin});
      }
      if (!publication.id.empty()) {
        hub.outputs_.push_back(publication);
      }
      hub.route(publication.topic, publication.payload, qos);
      if (Client* client = wire->client) {
        ++client->arrived_;
        hub.send(wire->down, [client] { client->confirm(); });
      }
    });
    return true;
  }

  void connected(bool session_present) {
    online_ = true;
    listener_.on_connected(session_present);
    send_subscriptions();
  }

  void receive(const Queued& message) {
    listener_.on_message({.topic = message.topic,
                          .payload = message.payload,
                          .qos = message.packet_id == 0 ? 0 : 1,
                          .retained = message.origin.has_value(),
                          .duplicate = message.duplicate,
                          .packet_id = message.packet_id,
                          .origin = message.origin});
    if (message.packet_id != 0 && !uplink_.disk->dead()) {
      request([&hub = hub_, wire = wire_] {
        wire->session->queue.pop_front();
        --wire->session->unacknowledged;
        hub.deliver_queued(*wire->session);
      });
    }
  }

  void lost() {
    online_ = false;
    wire_->up.clear();
    std::exchange(wire_, nullptr)->client = nullptr;
    answer_open_tokens(0);
    listener_.on_lost("the connection broke");
    if (session_.reconnects) {
      dial(kReconnectAfter);
    }
  }

 private:
  void dial(Duration wait) {
    wire_ = &hub_.wires_.emplace_back(Wire{&uplink_, this});
    hub_.send(
        wire_->up, [&hub = hub_, wire = wire_, id = session_.client_id] { hub.accept(*wire, id); },
        wait);
  }

  // The broker acts on it unless it has closed the connection by then.
  void request(std::function<void()> effect) {
    hub_.send(wire_->up, [wire = wire_, effect = std::move(effect)] {
      if (wire->session != nullptr) {
        effect();
      }
    });
  }

  void send_subscriptions() {
    request([&hub = hub_, wire = wire_, wanted = session_] {
      const std::map<std::string, int> held = wire->session->filters;
      for (const std::string& filter : wanted.leftovers) {
        wire->session->filters.erase(filter);
      }
      for (const mqtt::Subscription& each : wanted.subscriptions) {
        wire->session->filters[each.filter] = each.qos;
        if (each.apart || !held.contains(each.filter)) {
          hub.send_retained(*wire, each.filter);
        }
      }
      hub.send(wire->down, [wire] { wire->client->listener_.on_subscribed(); });
    });
  }

  void confirm() {
    const std::uint64_t token = open_.front();
    open_.pop_front();
    --arrived_;
    listener_.on_delivery(token, mqtt::Delivery::kConfirmed, "");
  }

  void answer_open_tokens(std::size_t confirmed) {
    for (; confirmed > 0; --confirmed) {
      confirm();
    }
    arrived_ = 0;
    for (const std::uint64_t token : std::exchange(open_, {})) {
      listener_.on_delivery(token, mqtt::Delivery::kRetry, "the connection ended");
    }
  }

  Hub& hub_;
  Uplink& uplink_;
  mqtt::Session session_;
  mqtt::Listener& listener_;
  Wire* wire_ = nullptr;
  bool online_ = false;
  std::deque<std::uint64_t> open_;
  std::size_t arrived_ = 0;  // Of those.
};

std::unique_ptr<host::Transport> Hub::connect(Uplink& uplink, mqtt::Session session,
                                              mqtt::Listener& listener) {
  return std::make_unique<Client>(*this, uplink, std::move(session), listener);
}

void Hub::send(std::deque<Packet>& way, std::function<void()> effect, Duration wait) {
  const auto delay = static_cast<Duration>(random_() % static_cast<std::uint64_t>(longest_delay));
  way.push_back({now_ + wait + (random_() % 4 == 0 ? delay : 0), std::move(effect)});
}

void Hub::accept(Wire& wire, const std::string& client_id) {
  if (!running_) {
    close(wire);
    return;
  }
  const auto [found, is_new] = sessions_.try_emplace(client_id);
  Session& session = found->second;
  if (session.wire != nullptr) {
    close(*session.wire);
  }
  session.wire = &wire;
  wire.session = &session;
  send(wire.down, [&wire, present = !is_new] { wire.client->connected(present); });
  deliver_queued(session);
}

void Hub::close(Wire& wire) {
  if (Session* session = std::exchange(wire.session, nullptr)) {
    for (; session->unacknowledged > 0; --session->unacknowledged) {
      session->queue[session->unacknowledged - 1].duplicate = true;
    }
    session->wire = nullptr;
  }
  wire.up.clear();
  wire.down.resize(random_() % (wire.down.size() + 1));
  send(wire.down, [&wire] { wire.client->lost(); });
}

void Hub::route(const std::string& topic, const std::string& payload, int qos) {
  std::vector<std::string_view> named;
  for (auto& [id, session] : sessions_) {
    const auto filter = std::ranges::find_if(session.filters, [&](const auto& each) {
      return TopicPattern::parse(each.first)->match(topic, named);
    });
    if (filter == session.filters.end()) {
      continue;
    }
    if (std::min(qos, filter->second) > 0) {
      session.last_packet_id = static_cast<std::uint16_t>((session.last_packet_id % 65'535) + 1);
      session.queue.push_back({topic, payload, session.last_packet_id});
      deliver_queued(session);
    } else if (Wire* wire = session.wire) {
      send(wire->down,
           [wire, message = Queued{topic, payload}] { wire->client->receive(message); });
    }
  }
}

void Hub::retain(const Queued& message) {
  retained_.erase(message.topic);
  if (!message.payload.empty()) {
    retained_.emplace(message.topic, message);
  }
}

void Hub::send_retained(Wire& wire, const std::string& filter) {
  std::vector<std::string_view> named;
  for (const auto& entry : retained_) {
    if (TopicPattern::parse(filter)->match(entry.first, named)) {
      send(wire.down, [&wire, message = entry.second] { wire.client->receive(message); });
    }
  }
}

void Hub::deliver_queued(Session& session) {
  Wire* wire = session.wire;
  while (wire != nullptr && session.unacknowledged < std::min(session.queue.size(), kInFlight)) {
    send(
        wire->down,
        [wire, message = session.queue[session.unacknowledged++]] {
          wire->client->receive(message);
        },
        wire->uplink->input_delay);
  }
}

bool Hub::act() {
  wires_.remove_if([](const Wire& wire) {
    return wire.client == nullptr && wire.session == nullptr && wire.up.empty();
  });
  std::vector<std::deque<Packet>*> due;
  for (Wire& wire : wires_) {
    for (std::deque<Packet>* way : {&wire.up, &wire.down}) {
      if (arrival(wire, *way) <= now_) {
        due.push_back(way);
      }
    }
  }
  if (due.empty()) {
    return false;
  }
  std::deque<Packet>& way = *due[static_cast<std::size_t>(random_() % due.size())];
  const Packet packet = std::move(way.front());
  way.pop_front();
  packet.effect();
  return true;
}

Duration Hub::arrival(const Wire& wire, const std::deque<Packet>& way) {
  const bool is_read = &way == &wire.up || (wire.client != nullptr && !wire.uplink->frozen);
  return is_read && !wire.uplink->cut && !way.empty() ? way.front().arrives : kNever;
}

Duration Hub::next_due() const {
  Duration due = kNever;
  for (const Wire& wire : wires_) {
    due = std::min({due, arrival(wire, wire.up), arrival(wire, wire.down)});
  }
  return due;
}

void Hub::set_running(bool running) {
  running_ = running;
  for (Wire& wire : wires_) {
    if (!running && wire.session != nullptr) {
      close(wire);
    }
  }
}

void Hub::break_connections(const Uplink& uplink, std::uint64_t chances) {
  for (Wire& wire : wires_) {
    if (wire.uplink == &uplink && wire.session != nullptr && random_() % chances == 0) {
      close(wire);
    }
  }
}

}  // namespace weir::test
