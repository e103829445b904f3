// Applies the active node's stream to this node's state, and at a takeover adds the input that the
// stream did not bring. It is for the engine's thread, while the intake is shut.
#pragma once

#include "durability/durable_machine.h"
#include "failover/node.h"

namespace weir::failover {

class StandbyApplier {
 public:
  StandbyApplier(host::Host& host, durability::DurableMachine& state, InputMatcher& matcher);

  Status install(const store::Snapshot& snapshot);
  Status apply(store::JournalRecord record);
  void follow_clock(Time steady, Duration tolerance);
  // Opens the intake.
  void take_over(const Node::Takeover& takeover);

  Lineage saved_lineage() const { return saved_; }
  // Saves it as soon as the state that it describes is on the disk.
  void save(const Lineage& lineage);

 private:
  void write(const Lineage& lineage);

  host::Host& host_;
  durability::DurableMachine& state_;
  InputMatcher& matcher_;
  Lineage saved_;
  Time retry_at_ = kFirstTime;  // Monotonic.
};

}  // namespace weir::failover
