#include "durability/recovery.h"
#include "durability/crash_note.h"

#include <fmt/core.h>

#include <ranges>
#include <utility>

#include "base/text.h"
#include "store/archive.h"

namespace weir::durability {
namespace {

// A minute in all, which is less than systemd allows for a start.
constexpr int kMostWaitsForLock = 30;

// Without the database, this spares a replay of the whole journal, and has the state from before
// it.
std::optional<store::Snapshot> last_checkpoint(const store::Folder& folder) {
  if (const auto listed = store::list_journal(folder.files(), folder.path())) {
    for (const store::Checkpoint& each : std::views::reverse(listed->checkpoints)) {
      if (auto snapshot = store::read_checkpoint(folder.files(), folder.path(), each.position)) {
        return snapshot;
      }
    }
  }
  return std::nullopt;
}

Status restore_snapshot(const store::Folder& folder, input::Machine& machine, host::Host& host,
                        Recovery& recovery) {
  int waits = 0;
  const auto keep_waiting = [&] {
    if (waits == 0) {
      host.log(host::Severity::kWarning,
               "another program has locked the state database; waiting for it");
    }
    return ++waits < kMostWaitsForLock && !host.is_asked_to_stop();
  };
  const auto loaded =
      store::load_snapshot(folder.files(), folder.path(), store::Access::kOwner, keep_waiting);
  if (!loaded) {
    return loaded.error();
  }
  const std::optional<store::Snapshot> checkpoint =
      loaded->snapshot ? std::nullopt : last_checkpoint(folder);
  recovery.database_damaged = !loaded->damage.empty();
  if (recovery.database_damaged) {
    host.log(host::Severity::kError,
             fmt::format("the state database is damaged ({}); starting {}, and replaying what the "
                         "journal holds",
                         printable(loaded->damage),
                         loaded->snapshot || checkpoint ? "from the last good snapshot" : "empty"));
  }
  if (loaded->snapshot) {
    recovery.covered = loaded->snapshot->position;
    recovery.snapshot_unusable = !machine.restore(*loaded->snapshot);
  } else if (checkpoint) {
    recovery.snapshot_unusable = !machine.restore(*checkpoint);
  }
  return {};
}

}  // namespace

Result<Recovery> recover(const store::Folder& folder, input::Machine& machine, host::Host& host) {
  Recovery recovery;
  const Time began = host.monotonic();
  const std::optional<input::Crash> crash = read_crash(folder.files(), folder.path());
  if (crash && crash->is_conclusive()) {
    machine.foresee(*crash);
  }
  if (const Status restored = restore_snapshot(folder, machine, host, recovery); !restored) {
    return restored.error();
  }
  recovery.restore_time = host.monotonic() - began;
  if (crash && crash->is_conclusive() && !enter_in_journal(*crash, folder, host) &&
      !crash->culprit.empty()) {
    recovery.unjournalled = crash;
  }
  Result<JournalTail> tail = replay_tail(folder, machine.position(), machine, host);
  if (!tail) {
    return tail.error();
  }
  recovery.tail = std::move(*tail);
  recovery.replay_time = host.monotonic() - began - recovery.restore_time;
  return recovery;
}

}  // namespace weir::durability
