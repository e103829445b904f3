// Finds the configuration that the daemon runs, with its tables.
#include <algorithm>
#include <utility>

#include "config/plugins.h"
#include "control/client.h"
#include "durability/saved_state.h"
#include "engine/tables.h"
#include "explain/past.h"
#include "explain/reapplying.h"
#include "explain/words.h"
#include "plan/overrides.h"
#include "plan/search.h"
#include "plan/table_rows.h"
#include "store/journal_reader.h"

namespace weir::explain {
namespace {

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

void put_rows(plan::Plan& plan, std::string_view name, std::string_view bytes) {
  const auto table = std::ranges::find(plan.tables, name, &plan::Table::name);
  if (table != plan.tables.end() && table->kind != plan::Table::Kind::kRows) {
    if (Result<plan::TableRows> rows = plan::TableRows::decode(bytes, table->key)) {
      table->rows = std::make_shared<const plan::TableRows>(std::move(*rows));
    }
  }
}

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

}  // namespace

control::Answer ask_or_recall(const std::string& state_folder, std::string_view request) {
  control::Answer answer = control::Client().ask(state_folder, request);
  if (!answer && answer.error().code == control::Failure::Code::kNoDaemon) {
    return control::ask_snapshot(state_folder, request);
  }
  return answer;
}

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
    } else if (const auto* reload = input ? std::get_if<input::ReloadInput>(&*input) : nullptr) {
      for (const input::TableInput& each : reload->tables()) {
        put_rows(*whole, each.name, each.rows);
      }
    }
  }
  if (const Status added = add_overrides(*whole, state_folder); !added) {
    return added.error();
  }
  return PlanPtr(whole);
}

}  // namespace weir::explain
