#include "explain/past.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/bytes.h"
#include "config/plugins.h"
#include "control/client.h"
#include "durability/crash_note.h"
#include "durability/saved_state.h"
#include "engine/tables.h"
#include "explain/words.h"
#include "plan/overrides.h"
#include "plan/search.h"
#include "plan/table_rows.h"
#include "store/archive.h"
#include "store/journal_reader.h"

namespace weir::explain {
namespace {

using PlanPtr = std::shared_ptr<const plan::Plan>;

// The daemon has logged it all before.
host::Log& no_log() {
  static struct Silent final : host::Log {
    void log(host::Severity /*severity*/, std::string_view /*line*/) override {}
  } log;
  return log;
}

std::optional<std::string_view> reloaded_by(const store::JournalRecord& record) {
  const std::optional<input::Input> input = input::decode_input(record.body);
  const auto* reload = input ? std::get_if<input::ReloadInput>(&*input) : nullptr;
  return reload != nullptr ? std::optional(reload->expanded) : std::nullopt;
}

Result<std::string> last_configuration(const std::string& state_folder) {
  const std::string request = control::request_line("plan");
  control::Answer answer = control::Client().ask(state_folder, request);
  if (!answer && answer.error().code == control::Failure::Code::kNoDaemon) {
    std::optional<std::string> journalled;
    store::JournalReader reader(store::real_files(), state_folder);
    reader.seek(SpanFinder(state_folder).latest(std::nullopt).from);
    while (const std::optional<store::JournalRecord> record = reader.next()) {
      if (const std::optional<std::string_view> expanded = reloaded_by(*record)) {
        journalled = *expanded;
      }
    }
    if (journalled) {
      return *journalled;
    }
    answer = control::ask_snapshot(state_folder, request);
  }
  if (!answer) {
    return Error{answer.error().message};
  }
  return text_in((*answer)["result"], "configuration");
}

void give(input::Machine& machine, Stamp now, const input::Input& input) {
  std::string body;
  input::encode_input(input, body);
  machine.apply({machine.position(), now, body});
}

void tick(input::Machine& machine, Stamp now) { give(machine, now, input::TickInput{}); }

void give_tables(input::Machine& machine, Stamp now, const std::vector<plan::Table>& tables) {
  for (const plan::Table& table : tables) {
    if (table.rows) {
      give(machine, now, input::TableInput{table.name, table.rows->bytes()});
    }
  }
}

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

std::vector<plan::Table> tables_in(const engine::Engine& engine) {
  std::vector<plan::Table> tables = engine.plan().tables;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    tables[i].rows = engine.table_rows(i);
  }
  return tables;
}

void put_rows(plan::Plan& plan, std::string_view name, std::string_view bytes) {
  const auto table = std::ranges::find(plan.tables, name, &plan::Table::name);
  if (table != plan.tables.end() && table->kind != plan::Table::Kind::kRows) {
    if (Result<plan::TableRows> rows = plan::TableRows::decode(bytes, table->key)) {
      table->rows = std::make_shared<const plan::TableRows>(std::move(*rows));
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

// Follows the positions of the records that it is shown.
struct Surveyor {
  // Says whether inputs are missing before this one.
  bool note(const store::JournalRecord& record) {
    const store::Position gap = record.position - std::exchange(expected, record.position + 1);
    if (reach.from) {
      reach.missing += gap;
    } else {
      reach = {.from = record.stamp.wall, .trimmed = gap > 0};
    }
    last = record.stamp;
    reach.until = last.wall;
    return gap > 0;
  }

  Reach reach;
  Stamp last;
  store::Position expected = 0;
};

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

// Overrides come of commands that the engine judged, so only a machine can tell them.
Status add_overrides(plan::Plan& plan, const std::string& state_folder) {
  if (std::ranges::none_of(plan.tables, [](const plan::Table& table) {
        return std::ranges::any_of(table.columns, &plan::Column::editable);
      })) {
    return {};
  }
  const auto saved = durability::read_saved_state(store::real_files(), state_folder, no_log());
  if (!saved) {
    return saved.error();
  }
  const engine::Engine& engine = (*saved)->engine();
  for (plan::Table& table : plan.tables) {
    if (const Result<std::size_t> index = plan::table_named(engine.plan(), table.name)) {
      table.overrides = plan::carried_over(engine.plan().tables[*index],
                                           engine.tables().overrides(*index), table);
    }
  }
  return {};
}

// Makes the overrides part of the table's own rows, which no command can then change.
void fix_overrides(plan::Table& table, const plan::Plan& running) {
  const Result<std::size_t> index = plan::table_named(running, table.name);
  if (!table.overrides && index && running.tables[*index].overrides) {
    const plan::Table& present = running.tables[*index];
    table.overrides = plan::carried_over(present, *present.overrides, table);
  }
  if (table.rows && table.overrides && !table.overrides->empty()) {
    if (Result<plan::TableRows> rows = plan::rows_in_force(table, *table.rows, *table.overrides)) {
      table.rows = std::make_shared<const plan::TableRows>(std::move(*rows));
    }
  }
  for (plan::Column& column : table.columns) {
    column.editable = false;
  }
}

PlanPtr in_the_place_of(const plan::Plan& plan, const plan::Plan& running) {
  auto copy = std::make_shared<plan::Plan>(plan);
  if (plan.brokers.size() == 1 && running.brokers.size() == 1) {
    copy->brokers.front().name = running.brokers.front().name;
  }
  for (plan::Table& table : copy->tables) {
    fix_overrides(table, running);
  }
  return copy;
}

}  // namespace

Result<PlanPtr> running_plan(const std::string& state_folder) {
  const Result<std::string> expanded = last_configuration(state_folder);
  if (!expanded) {
    return expanded.error();
  }
  const config::Loaded loaded = config::load_saved(*expanded, state_folder);
  if (!loaded.plan) {
    return Error{"the daemon's configuration does not load here: " +
                 loaded.diagnostics.front().message};
  }
  return loaded.plan;
}

Result<PlanPtr> running_plan_with_tables(const std::string& state_folder) {
  Result<PlanPtr> running = running_plan(state_folder);
  if (!running || (*running)->tables.empty()) {
    return running;
  }
  auto whole = std::make_shared<plan::Plan>(**running);
  store::JournalReader reader(store::real_files(), state_folder);
  const auto saved = durability::read_last_snapshot(store::real_files(), state_folder, no_log());
  if (saved && (*saved)->started()) {
    for (const plan::Table& table : tables_in((*saved)->engine())) {
      put_rows(*whole, table.name, table.rows ? table.rows->bytes() : "");
    }
    reader.seek((*saved)->position());
  }
  while (const std::optional<store::JournalRecord> record = reader.next()) {
    const std::optional<input::Input> input = input::decode_input(record->body);
    if (const auto* table = input ? std::get_if<input::TableInput>(&*input) : nullptr) {
      put_rows(*whole, table->name, table->rows);
    }
  }
  if (const Status added = add_overrides(*whole, state_folder); !added) {
    return added.error();
  }
  return PlanPtr(whole);
}

Relived relive(const std::string& state_folder, const PlanPtr& running,
               std::span<const JournalSpan> spans, Focus& focus, bool narrow, engine::Sink& sink) {
  return Reliving(state_folder, running, focus, narrow, sink).run(spans);
}

StandIn::StandIn(const plan::Plan& plan, const plan::Plan& running, engine::Sink& sink)
    : plan_(in_the_place_of(plan, running)), machine_(plan_, "", no_log()) {
  machine_.divert(sink);
}

void StandIn::apply(const store::JournalRecord& record) {
  if (!machine_.started()) {
    give_tables(machine_, record.stamp, plan_->tables);
  }
  machine_.apply(record);
}

Result<Reach> rerun(const std::string& state_folder, const Stretch& stretch,
                    const std::vector<StandIn*>& stand_ins) {
  store::JournalReader reader(store::real_files(), state_folder);
  if (stretch.since > kFirstTime) {
    reader.seek_time(stretch.since);
  }
  Surveyor surveyor;
  while (const std::optional<store::JournalRecord> record = reader.next()) {
    if (record->stamp.wall > stretch.until.value_or(kNever)) {
      break;
    }
    surveyor.note(*record);
    const std::optional<input::Input> input = input::decode_input(record->body);
    const auto* message = input ? std::get_if<input::MessageInput>(&*input) : nullptr;
    if (!input || std::holds_alternative<input::ReloadInput>(*input) ||
        std::holds_alternative<input::TableInput>(*input) ||
        (message != nullptr && stretch.wanted && !stretch.wanted(*message))) {
      continue;
    }
    surveyor.reach.messages += message != nullptr ? 1 : 0;
    for (StandIn* stand_in : stand_ins) {
      stand_in->apply(*record);
    }
  }
  if (!surveyor.reach.from) {
    return Error{"the journal in " + state_folder + " holds nothing" +
                 (stretch.since > kFirstTime || stretch.until
                      ? " from that time"
                      : "; check that state.journal is not false")};
  }
  const Stamp last = surveyor.last;
  surveyor.reach.until = stretch.until.value_or(last.wall);
  for (StandIn* stand_in : stand_ins) {
    tick(stand_in->machine(),
         {last.steady + (surveyor.reach.until - last.wall), surveyor.reach.until});
  }
  return surveyor.reach;
}

}  // namespace weir::explain
