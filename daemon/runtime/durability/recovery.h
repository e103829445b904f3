// Brings a machine to where the last run left off.
//
// Saving the state after every message would wear out a gateway's flash, and saving it now and then
// would lose what came between. But the machine is a deterministic function of its inputs, so it is
// enough to journal each input before it is acknowledged, which is one small append. Recovery
// restores the last good snapshot and applies the journal from there, through the same code that
// ran live. That gives the same state and the same outputs under the same ids, and the journalled
// delivery marks take out those that had arrived.
//
// Nobody is on site, so damage never prevents a start: what can be read is used, and the rest is
// reported as a loss (intact_marker.h). A file that merely cannot be read now does prevent it,
// because starting without it would turn a passing fault into a lasting loss.
#pragma once

#include <optional>

#include "base/result.h"
#include "base/time.h"
#include "durability/journal_tail.h"
#include "host/host.h"
#include "input/machine.h"
#include "store/folder.h"

namespace weir::durability {

struct Recovery {
  store::Position covered = 0;  // By the snapshot.
  JournalTail tail;
  Duration restore_time = 0;
  Duration replay_time = 0;
  bool database_damaged = false;
  bool snapshot_unusable = false;  // In whole or in part.
  std::optional<input::Crash>
      unjournalled;  // A plugin's crash that happened in no input of the journal.
};

// Fails, having changed nothing, if a newer release wrote the state, if its database or
// journal cannot be read, or if the database stays locked.
Result<Recovery> recover(const store::Folder& folder, input::Machine& machine, host::Host& host);

}  // namespace weir::durability
