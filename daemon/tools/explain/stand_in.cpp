// Runs the journal through other configurations than the daemon's.
#include <utility>

#include "explain/past.h"
#include "explain/reapplying.h"
#include "plan/overrides.h"
#include "plan/search.h"
#include "plan/table_rows.h"
#include "store/journal_reader.h"

namespace weir::explain {
namespace {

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
