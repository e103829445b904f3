// Joins a Node to the core: it tells the node what the connections has heard, and makes
// the publisher, the intake and the outbox do as the node says. For the engine's thread.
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
  // The intake is shut and the publisher confined. They stay so unless the node serves.
  Pair(CoreParts core, delivery::Publisher& publisher, Connections& connections);

  // Returns how long it may sleep.
  Duration step();
  // Each input that the core has applied, before the next.
  void applied(const store::JournalRecord& record);
  // Once the core has a new plan, and before the journal hears of it.
  void reload();
  void hand_over(const Node::Done& done);
  // After the last input.
  void stop();

  // Whether the core's input is its own.
  bool serving() const { return node_.serving(); }
  NodeStatus status() const { return node_.status(core_.host.monotonic()); }

 private:
  using Duty = Node::Duty;

  Status install(const store::Snapshot& snapshot) override { return applier_.install(snapshot); }
  Status apply(const store::JournalRecord& record) override { return applier_.apply(record); }
  store::Position position() const override { return core_.machine.position(); }
  std::optional<store::Snapshot> snapshot() override;
  Time steady() const override { return core_.clock.steady(); }
  void follow_clock(Time steady) override { applier_.follow_clock(steady, settings_.timeout); }
  bool publish(std::string_view topic, std::string_view payload, int qos) override {
    return connections_.publish(topic, payload, qos);
  }
  std::uint64_t random() override { return core_.host.random(); }
  void inform(std::string_view line) override;
  void warn(std::string_view line) override;

  void listen();
  void send_due();
  void pass_on(const Connections::Event& event, Time now);
  void set_gate();
  // Returns whether the node has begun or ceased to serve.
  bool change_duty(Time now);

  const CoreParts core_;
  const plan::Failover settings_;
  delivery::Publisher& publisher_;
  Connections& connections_;
  StandbyApplier applier_;
  Node node_;
  Duty duty_ = Duty::kNone;  // That the publisher was last given.
  Node::Permit permit_;
  std::deque<Mark> marks_;  // Heard, and ahead of the machine.
  Time due_ = kFirstTime;   // Monotonic.
};

}  // namespace weir::failover
