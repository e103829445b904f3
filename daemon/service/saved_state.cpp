#include "service/saved_state.h"

#include <algorithm>
#include <optional>
#include <variant>

#include "config/plugins.h"
#include "os/clocks.h"
#include "service/voucher.h"
#include "store/journal_reader.h"

namespace weir::service {
namespace {

// A journal that is whole begins with a start and a reload.
std::shared_ptr<const plan::Plan> first_journalled_plan(store::FileSystem& files,
                                                        const std::string& state_folder) {
  store::JournalReader reader(files, state_folder);
  while (const std::optional<store::JournalRecord> record = reader.next()) {
    const std::optional<Input> input = decode_input(record->body);
    if (const auto* reload = input ? std::get_if<ReloadInput>(&*input) : nullptr) {
      return config::load_saved(reload->expanded, state_folder).plan;
    }
  }
  return nullptr;
}

Result<std::unique_ptr<Machine>> restore_last(store::FileSystem& files,
                                              const std::string& state_folder, Log& log,
                                              Recovery& recovery) {
  const auto loaded = store::load_snapshot(files, state_folder, store::Access::kVisitor);
  if (!loaded) {
    return loaded.error();
  }
  if (!loaded->damage.empty()) {
    log.log(Severity::kWarning, "the state database is damaged: " + loaded->damage);
  }
  auto machine = std::make_unique<Machine>(nullptr, state_folder, log);
  if (const auto crash = Crash::read(files, state_folder); crash && crash->is_conclusive()) {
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

Result<std::unique_ptr<Machine>> read_last_snapshot(store::FileSystem& files,
                                                    const std::string& state_folder, Log& log) {
  Recovery recovery;
  return restore_last(files, state_folder, log, recovery);
}

Result<std::unique_ptr<Machine>> read_saved_state(store::FileSystem& files,
                                                  const std::string& state_folder, Log& log) {
  Recovery recovery;
  Result<std::unique_ptr<Machine>> saved = restore_last(files, state_folder, log, recovery);
  if (!saved) {
    return saved;
  }
  Machine& machine = **saved;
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
    log.log(Severity::kWarning, "part of the journal is missing or damaged, and is left out");
  }
  recovery.tail.found_loss = reader.found_loss();
  for (const Loss::Kind kind : find_losses(files, state_folder, recovery)) {
    machine.foresee({kind, os::wall_now(), machine.now().wall});
  }
  return saved;
}

}  // namespace weir::service
