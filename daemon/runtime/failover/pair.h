// One daemon's part in a failover pair, and all that the core sees of it.
//
// Two gateways have no third to break a tie, but they share a broker, and a node that cannot reach
// the broker is of no use anyway. So the broker decides which node is active (election.h). The
// engine is deterministic, so the standby gets the same state by applying the active node's
// snapshot and then its journal (feed.h, replica.h). Two gaps remain. An output could leave before
// the standby has its cause, and then be repeated under another id; so outputs wait for the
// standby. And a message could be acknowledged but not yet passed on when the active node dies; so
// the standby also reads the sources itself (input_matcher.h).
//
// Node is that protocol, with no clock or socket. This class tells it what the connections have
// heard, and makes the publisher, the intake and the outbox do as it says. It is for the engine's
// thread, unless a method says otherwise.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>

#include "delivery/publisher.h"
#include "failover/connections.h"
#include "failover/node.h"
#include "failover/standby_applier.h"

namespace weir::failover {

class Pair final : private NodeContext {
 public:
  using Done = Node::Done;

  // Shuts the intake and confines the publisher, which stay so unless this node is active. The
  // publisher must be destroyed first.
  Pair(host::Host& host, durability::DurableMachine& state, delivery::Publisher& publisher);

  // Returns how long it may sleep.
  Duration step();
  // Call it before the plan is journalled.
  void reload(const plan::Plan& plan);
  void hand_over(const Done& done);
  // Call it after the last input.
  void stop();
  NodeStatus status() const { return node_.status(host_.monotonic()); }
  // What the standby is sure to have, and for how long this node is sure to be the active one.
  Node::Permit permit() const { return permit_; }

  // Whether this node takes input and sends outputs. Any thread may call.
  bool serving() const { return connections_.serving(); }
  // Stands in for Host::connect, on the publisher's thread.
  std::unique_ptr<host::Transport> connect(const plan::Broker& broker, mqtt::Session session,
                                           mqtt::Listener& listener) {
    return connections_.connect(broker, std::move(session), listener);
  }

 private:
  using Duty = Node::Duty;

  Status install(const store::Snapshot& snapshot) override { return applier_.install(snapshot); }
  Status apply(const store::JournalRecord& record) override { return applier_.apply(record); }
  store::Position position() const override { return state_.machine().position(); }
  std::optional<store::Snapshot> snapshot() override;
  Time steady() const override { return state_.clock().steady(); }
  void follow_clock(Time steady) override { applier_.follow_clock(steady, settings_.timeout); }
  bool publish(std::string_view topic, std::string_view payload, int qos) override {
    return connections_.publish(topic, payload, qos);
  }
  std::uint64_t random() override { return host_.random(); }
  void inform(std::string_view line) override;
  void warn(std::string_view line) override;

  void on_applied(const store::JournalRecord& record);
  void take_events();
  void send_due();
  void pass_on(const Connections::Event& event, Time now);
  void set_gate();
  // Returns whether the node has begun or ceased to serve.
  bool change_duty(Time now);

  host::Host& host_;
  durability::DurableMachine& state_;
  delivery::Publisher& publisher_;
  const plan::Failover settings_;
  Connections connections_;
  StandbyApplier applier_;
  Node node_;
  bool has_joined_ = false;
  Duty duty_ = Duty::kNone;  // That the publisher was last given.
  Node::Permit permit_;
  std::deque<Mark> marks_;  // Marks whose position the machine has not reached yet.
  Time due_ = kFirstTime;   // Monotonic.
};

}  // namespace weir::failover
