#include "service/recovery.h"

#include <fmt/core.h>

#include <optional>

#include "base/text.h"
#include "store/journal_reader.h"

namespace weir::service {
namespace {

// A minute in all, which is less than systemd allows for a start.
constexpr int kMostWaitsForLock = 30;

Status restore_snapshot(const store::Folder& folder, Machine& machine, Log& log,
                        Recovery& recovery) {
  int waits = 0;
  const auto keep_waiting = [&] {
    if (waits == 0) {
      log.log(Severity::kWarning, "another program has locked the state database; waiting for it");
    }
    return ++waits < kMostWaitsForLock;
  };
  const auto loaded =
      store::load_snapshot(folder.files(), folder.path(), store::Access::kOwner, keep_waiting);
  if (!loaded) {
    return loaded.error();
  }
  recovery.database_damaged = !loaded->damage.empty();
  if (recovery.database_damaged) {
    log.log(Severity::kError,
            fmt::format("the state database is damaged ({}); starting {}, and replaying what the "
                        "journal holds",
                        printable(loaded->damage),
                        loaded->snapshot ? "from the last good snapshot" : "empty"));
  }
  if (loaded->snapshot) {
    recovery.covered = loaded->snapshot->position;
    recovery.found_loss = !machine.restore(*loaded->snapshot);
  }
  return {};
}

Status replay_tail(const store::Folder& folder, Machine& machine, Log& log, Recovery& recovery) {
  store::JournalReader reader(folder.files(), folder.path());
  reader.seek(recovery.covered);
  while (const std::optional<store::JournalRecord> record = reader.next()) {
    ++recovery.inputs;
    recovery.bytes += store::kRecordOverhead + record->body.size();
    if (!machine.apply(*record, record->position != machine.position())) {
      recovery.found_loss = true;
    }
  }
  if (!reader.obstacle().empty()) {
    return Error{fmt::format(
        "the journal cannot be read, and is left as it is: {}; mend its permissions or the disk, "
        "or move it away to start without it",
        reader.obstacle())};
  }
  if (reader.found_loss()) {
    log.log(Severity::kError, "part of the journal is missing or damaged; its input is lost");
    recovery.found_loss = true;
  }
  return {};
}

}  // namespace

Result<Recovery> recover(const store::Folder& folder, Machine& machine, Host& host) {
  Recovery recovery;
  const Time began = host.monotonic();
  if (const Status restored = restore_snapshot(folder, machine, host, recovery); !restored) {
    return restored.error();
  }
  recovery.restore_time = host.monotonic() - began;
  machine.set_replaying(true);
  if (const Status replayed = replay_tail(folder, machine, host, recovery); !replayed) {
    return replayed.error();
  }
  machine.set_replaying(false);
  recovery.replay_time = host.monotonic() - began - recovery.restore_time;
  return recovery;
}

}  // namespace weir::service
