#include "durability/saved_state.h"
#include "durability/crash_note.h"

#include <algorithm>
#include <optional>
#include <variant>

#include "config/plugins.h"
#include "durability/intact_marker.h"
#include "os/clocks.h"
#include "store/journal_reader.h"

namespace weir::durability {
namespace {

// A journal that is whole begins with a start and a reload.
std::shared_ptr<const plan::Plan> first_journalled_plan(store::FileSystem& files,
                                                        const std::string& state_folder) {
  store::JournalReader reader(files, state_folder);
  while (const std::optional<store::JournalRecord> record = reader.next()) {
    const std::optional<input::Input> input = input::decode_input(record->body);
    if (const auto* reload = input ? std::get_if<input::ReloadInput>(&*input) : nullptr) {
      return config::load_saved(reload->expanded, state_folder).plan;
    }
  }
  return nullptr;
}

Result<std::unique_ptr<input::Machine>> restore_last(store::FileSystem& files,
                                                     const std::string& state_folder,
                                                     host::Log& log, Recovery& recovery) {
  const auto loaded = store::load_snapshot(files, state_folder, store::Access::kVisitor);
  if (!loaded) {
    return loaded.error();
  }
  if (!loaded->damage.empty()) {
    log.log(host::Severity::kWarning, "the state database is damaged: " + loaded->damage);
  }
  auto machine = std::make_unique<input::Machine>(nullptr, state_folder, log);
  if (const auto crash = read_crash(files, state_folder); crash && crash->is_conclusive()) {
    machine->foresee(*crash);
  }
  if (loaded->snapshot) {
    recovery.covered = loaded->snapshot->position;
    recovery.snapshot_unusable = !machine->restore(*loaded->snapshot);
  }
  recovery.database_damaged = !loaded->damage.empty();
  return machine;
}

}  // namespace

Result<std::unique_ptr<input::Machine>> read_last_snapshot(store::FileSystem& files,
                                                           const std::string& state_folder,
                                                           host::Log& log) {
  Recovery recovery;
  return restore_last(files, state_folder, log, recovery);
}

Result<std::unique_ptr<input::Machine>> read_saved_state(store::FileSystem& files,
                                                         const std::string& state_folder,
                                                         host::Log& log) {
  Recovery recovery;
  Result<std::unique_ptr<input::Machine>> saved = restore_last(files, state_folder, log, recovery);
  if (!saved) {
    return saved;
  }
  input::Machine& machine = **saved;
  const Error nothing_saved{"there is no usable snapshot or journal in " + state_folder};
  const std::shared_ptr<const plan::Plan> first =
      machine.started() ? nullptr : first_journalled_plan(files, state_folder);
  if (!machine.started() && !first) {
    return nothing_saved;
  }
  machine.offer(first);
  // A replay meets the marks later than the deliveries took place, so its queue needs more room.
  const plan::Plan& plan = first ? *first : machine.engine().plan();
  machine.outbox().set_limit(std::max(2 * plan.limits.queue, plan::Limits().queue));
  machine.set_replaying(true);
  store::JournalReader reader(files, state_folder);
  reader.seek(machine.position());
  while (const std::optional<store::JournalRecord> record = reader.next()) {
    machine.apply(*record, record->position != machine.position());
  }
  if (!machine.started()) {
    return nothing_saved;
  }
  if (reader.found_loss()) {
    log.log(host::Severity::kWarning, "part of the journal is missing or damaged, and is left out");
  }
  recovery.tail.found_loss = reader.found_loss();
  for (const input::Loss::Kind kind : find_losses(files, state_folder, recovery)) {
    machine.foresee({kind, os::wall_now(), machine.now().wall});
  }
  return saved;
}

}  // namespace weir::durability
