// Joins a failover::Node to the core: it tells the node what the switchboard has heard, and makes
// the publisher, the intake and the outbox do as the node says. For the engine's thread.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>

#include "failover/node.h"
#include "service/publisher.h"
#include "service/switchboard.h"
#include "service/understudy.h"

namespace weir::service {

class Pair final : private failover::Surroundings {
 public:
  // The intake is shut and the publisher confined. They stay so unless the node serves.
  Pair(CoreParts core, Publisher& publisher, Switchboard& switchboard);

  // Returns how long it may sleep.
  Duration step();
  // Each input that the core has applied, before the next.
  void applied(const store::JournalRecord& record);
  // Once the core has a new plan, and before the journal hears of it.
  void reload();
  void hand_over(const failover::Node::Done& done);
  // After the last input.
  void stop();

  // Whether the core's input is its own.
  bool serving() const { return node_.serving(); }
  failover::NodeStatus status() const { return node_.status(core_.host.monotonic()); }

 private:
  using Duty = failover::Node::Duty;

  Status install(const store::Snapshot& snapshot) override { return understudy_.install(snapshot); }
  Status apply(const store::JournalRecord& record) override { return understudy_.apply(record); }
  store::Position position() const override { return core_.machine.position(); }
  std::optional<store::Snapshot> snapshot() override;
  Time steady() const override { return core_.timeline.steady(); }
  void follow_clock(Time steady) override { understudy_.follow_clock(steady, settings_.timeout); }
  bool publish(std::string_view topic, std::string_view payload, int qos) override {
    return switchboard_.publish(topic, payload, qos);
  }
  std::uint64_t random() override { return core_.host.random(); }
  void inform(std::string_view line) override;
  void warn(std::string_view line) override;

  void listen();
  void speak();
  void pass_on(const Switchboard::Event& event, Time now);
  void set_gate();
  // Returns whether the node has begun or ceased to serve.
  bool change_duty(Time now);

  const CoreParts core_;
  const plan::Failover settings_;
  Publisher& publisher_;
  Switchboard& switchboard_;
  Understudy understudy_;
  failover::Node node_;
  Duty duty_ = Duty::kNone;  // That the publisher was last given.
  failover::Node::Permit permit_;
  std::deque<failover::Mark> marks_;  // Heard, and ahead of the machine.
  Time due_ = kFirstTime;             // Monotonic.
};

}  // namespace weir::service
