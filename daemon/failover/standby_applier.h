// Keeps the core's state a copy of another node's, on the disk too, and makes it the core's own at
// a takeover. For the engine's thread, while the intake is shut.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "durability/disk_worker.h"
#include "durability/snapshot_scheduler.h"
#include "failover/node.h"
#include "input/intake.h"
#include "input/machine.h"

namespace weir::failover {

// The parts of the core that a pair works with.
struct CoreParts {
  host::Host& host;
  store::Folder& folder;
  input::StampClock& clock;
  store::Journal& journal;
  input::Intake& intake;
  durability::DiskWorker& disk_worker;
  durability::SnapshotScheduler& scheduler;
  input::Machine& machine;
  const std::shared_ptr<const plan::Plan>& plan;
  std::function<bool(Duration timeout)> catch_up;  // Says whether no input waits any more.
  std::function<void(Duration by)> shift_timers;
};

class StandbyApplier {
 public:
  StandbyApplier(const CoreParts& core, InputMatcher& matcher);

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
  void set_clock(Time steady);

  const CoreParts& core_;
  InputMatcher& matcher_;
  Lineage saved_;
  std::uint64_t safe_after_ = 0;  // This many snapshots.
  Time retry_at_ = kFirstTime;    // Monotonic.
};

}  // namespace weir::failover
