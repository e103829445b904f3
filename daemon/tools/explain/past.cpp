// Repeats what the daemon did.
#include "explain/past.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/bytes.h"
#include "config/plugins.h"
#include "durability/crash_note.h"
#include "engine/tables.h"
#include "explain/reapplying.h"
#include "plan/overrides.h"
#include "store/archive.h"
#include "store/journal_reader.h"

namespace weir::explain {
namespace {

// Repeats the commands behind those overrides of a later engine that already stood at `now`.
void give_overrides(input::Machine& machine, Stamp now, const engine::Engine& later,
                    const Focus& focus) {
  for (std::size_t index = 0; index < later.plan().tables.size(); ++index) {
    const plan::Table& table = later.plan().tables[index];
    for (const auto& [name, cell] : later.tables().overrides(index)) {
      if (cell.at >= now.wall || !focus.agrees_with(table.key, name.key)) {
        continue;
      }
      engine::Command command{.verb = engine::Command::Verb::kSet,
                              .target = table.name,
                              .key = fmt::to_string(fmt::join(name.key, "/"))};
      const std::array cells{Member{name.column, cell.value.get()}};
      ByteWriter(command.cells).value(Value::map(cells));
      give(machine, now, input::CommandInput::of(command));
    }
  }
}

// The oldest sound snapshot from that position on, be it a checkpoint or in the database.
std::optional<store::Snapshot> next_snapshot(const std::string& state_folder,
                                             store::Position position) {
  store::FileSystem& files = store::real_files();
  std::optional<store::Snapshot> found;
  if (const auto listed = store::list_journal(files, state_folder)) {
    for (const store::Checkpoint& checkpoint : listed->checkpoints) {
      if (!found && checkpoint.position >= position) {
        found = store::read_checkpoint(files, state_folder, checkpoint.position);
      }
    }
  }
  if (!found || found->position > position) {
    std::optional<store::Snapshot> saved =
        store::load_oldest_snapshot(files, state_folder, position);
    if (saved && (!found || saved->position < found->position)) {
      return saved;
    }
  }
  return found;
}

class Reliving {
 public:
  Reliving(std::string state_folder, PlanPtr running, Focus& focus, bool narrow, engine::Sink& sink)
      : folder_(std::move(state_folder)),
        running_(std::move(running)),
        focus_(focus),
        narrow_(narrow),
        sink_(sink) {}

  Relived run(std::span<const JournalSpan> spans) {
    for (const JournalSpan& span : spans) {
      run_span(span);
    }
    if (awaited_) {
      take_up_snapshot();
    }
    catch_up();
    outcome_.reach = surveyor_.reach;
    outcome_.machine = std::move(machine_);
    return std::move(outcome_);
  }

 private:
  void run_span(JournalSpan span) {
    bool has_skipped = skip_to(span.from);
    store::JournalReader reader(store::real_files(), folder_);
    reader.seek(span.from);
    for (auto record = reader.next(); record && record->position < span.until;
         record = reader.next()) {
      if (has_skipped) {
        outcome_.looked_from = record->stamp.wall;
      }
      const bool has_gap = surveyor_.note(*record);
      if (std::exchange(has_skipped, false) || has_gap) {
        outcome_.exact_from.reset();
        await_snapshot(*record);
      } else if (!machine_) {
        outcome_.exact_from = record->stamp.wall;
        machine_ = make_machine(first_plan());
      }
      if (awaited_ && record->position >= awaited_->position()) {
        take_up_snapshot();
      }
      apply(*record);
    }
  }

  // Says whether that leaves out any of the journal. No timer may run through what is left out.
  bool skip_to(store::Position position) {
    if (position == 0) {
      return false;
    }
    catch_up();
    machine_.reset();
    if (!surveyor_.reach.from) {
      store::JournalReader reader(store::real_files(), folder_);
      if (const std::optional<store::JournalRecord> first = reader.next()) {
        surveyor_.note(*first);
      }
    }
    surveyor_.expected = position;
    return true;
  }

  // A message that was passed over may have moved the clock.
  void catch_up() {
    if (machine_ && narrow_) {
      tick(*machine_, surveyor_.last);
    }
  }

  std::unique_ptr<input::Machine> make_machine(const PlanPtr& plan) {
    auto machine = std::make_unique<input::Machine>(plan, folder_, no_log());
    machine->divert(sink_);
    if (const auto crash = durability::read_crash(store::real_files(), folder_);
        crash && crash->is_conclusive()) {
      machine->foresee(*crash);
    }
    focus_.widen(*plan);
    return machine;
  }

  PlanPtr load_or_running(std::string_view expanded) const {
    const PlanPtr plan =
        expanded == running_->expanded ? nullptr : config::load_saved(expanded, folder_).plan;
    return plan ? plan : running_;
  }

  // A journal that is whole begins with a start and a reload.
  PlanPtr first_plan() const {
    store::JournalReader reader(store::real_files(), folder_);
    while (const std::optional<store::JournalRecord> record = reader.next()) {
      if (const std::optional<std::string_view> expanded = reloaded_by(*record)) {
        return load_or_running(*expanded);
      }
    }
    return running_;
  }

  void await_snapshot(const store::JournalRecord& next) {
    awaited_.reset();
    if (const auto snapshot = next_snapshot(folder_, next.position)) {
      awaited_ = make_machine(running_);
      if (!awaited_->restore(*snapshot)) {
        awaited_.reset();
      }
    }
    if (!machine_) {
      machine_ =
          make_machine(awaited_ ? load_or_running(awaited_->engine().plan().expanded) : running_);
      guessing_plan_ = true;
      if (awaited_) {
        give_tables(*machine_, next.stamp, tables_in(awaited_->engine()));
        give_overrides(*machine_, next.stamp, awaited_->engine(), focus_);
      }
    }
  }

  void take_up_snapshot() {
    if (narrow_ && machine_->started()) {
      tick(*machine_, awaited_->now());
    }
    machine_ = std::move(awaited_);
    focus_.widen(machine_->engine().plan());
    outcome_.exact_from = machine_->now().wall;
    guessing_plan_ = false;
  }

  bool may_pass_over(store::JournalRecord record, const input::MessageInput& message) const {
    const Stamp stamp = record.stamp;
    const Stamp last = machine_->now();
    return narrow_ && machine_->started() && stamp.wall - stamp.steady == last.wall - last.steady &&
           !focus_.concerns(message.topic) && !input::take_leading_fault(record.body);
  }

  void apply(const store::JournalRecord& record) {
    const std::optional<input::Input> input = input::decode_input(record.body);
    const auto* message = input ? std::get_if<input::MessageInput>(&*input) : nullptr;
    surveyor_.reach.messages += message != nullptr ? 1 : 0;
    if (message != nullptr && may_pass_over(record, *message)) {
      return;
    }
    machine_->apply(record);
    if (input && std::holds_alternative<input::ReloadInput>(*input)) {
      focus_.widen(machine_->engine().plan());
      if (std::exchange(guessing_plan_, false)) {
        outcome_.configuration_known_from = record.stamp.wall;
      }
    }
  }

  std::string folder_;
  PlanPtr running_;
  Focus& focus_;
  bool narrow_;
  engine::Sink& sink_;
  Surveyor surveyor_;
  std::unique_ptr<input::Machine> machine_;
  std::unique_ptr<input::Machine> awaited_;  // Restored, and to take over at its position.
  bool guessing_plan_ = false;
  Relived outcome_;
};

}  // namespace

Relived relive(const std::string& state_folder, const PlanPtr& running,
               std::span<const JournalSpan> spans, Focus& focus, bool narrow, engine::Sink& sink) {
  return Reliving(state_folder, running, focus, narrow, sink).run(spans);
}

}  // namespace weir::explain
