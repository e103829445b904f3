// Brings a machine to where the last run left off: the last good snapshot, then whatever the
// journal holds from there on.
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
