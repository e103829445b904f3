// Keeps the core's state a copy of another node's, on the disk too, and makes it the core's own at
// a takeover. For the engine's thread, while the intake is shut.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "failover/node.h"
#include "service/intake.h"
#include "service/keeper.h"
#include "service/machine.h"
#include "service/saver.h"

namespace weir::service {

// The parts of the core that a pair works with.
struct CoreParts {
  Host& host;
  store::Folder& folder;
  Timeline& timeline;
  store::Journal& journal;
  Intake& intake;
  Keeper& keeper;
  Saver& saver;
  Machine& machine;
  const std::shared_ptr<const plan::Plan>& plan;
  std::function<bool(Duration timeout)> catch_up;  // Says whether no input waits any more.
  std::function<void(Duration by)> shift_timers;
};

class Understudy {
 public:
  Understudy(const CoreParts& core, failover::Shadow& shadow);

  Status install(const store::Snapshot& snapshot);
  Status apply(store::JournalRecord record);
  void follow_clock(Time steady, Duration tolerance);
  // Opens the intake.
  void take_over(const failover::Node::Takeover& takeover);

  failover::Lineage saved_lineage() const { return saved_; }
  // Saves it as soon as the state that it describes is on the disk.
  void save(const failover::Lineage& lineage);

 private:
  void write(const failover::Lineage& lineage);
  void set_clock(Time steady);

  const CoreParts& core_;
  failover::Shadow& shadow_;
  failover::Lineage saved_;
  std::uint64_t safe_after_ = 0;  // This many snapshots.
  Time retry_at_ = kFirstTime;    // Monotonic.
};

}  // namespace weir::service
