#include "explain/back_test.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "control/protocol.h"
#include "engine/cell_edit.h"
#include "explain/episodes.h"
#include "explain/past.h"
#include "plan/overrides.h"
#include "plan/search.h"

namespace weir::explain {
namespace {

std::string back_test_problem(const Error& error) {
  return control::object_of({{"problem", Value::text(error.message)}});
}

// The row that `selector` picks, as `column=value,...`. Empty if it cannot be written so.
std::string row_by_fields(const plan::Table& table, const std::string& selector) {
  const engine::RowSelector picked(table, selector);
  Arena arena;
  for (std::size_t index = 0; index < table.rows->size(); ++index) {
    const Arena::Scope scope(arena);
    const Value row = table.rows->row(index, arena);
    if (!picked.matches(row)) {
      continue;
    }
    std::vector<std::string> fields = plan::key_of_row(table, row);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      fields[i] = table.key[i] + "=" + fields[i];
    }
    const std::string text = fmt::to_string(fmt::join(fields, ","));
    return std::ranges::count(text, ',') + 1 == std::ssize(fields) ? text : "";
  }
  return "";
}

// The row's key in each pipeline that the table bears on. None if a row can bear on other keys too.
std::vector<Focus> keys_of_row(const plan::Plan& plan, std::size_t table,
                               const std::string& selector) {
  const std::string row = row_by_fields(plan.tables[table], selector);
  if (row.empty() || std::ranges::any_of(plan.schedules, [&](const plan::Schedule& schedule) {
        return schedule.table == table;
      })) {
    return {};
  }
  std::vector<Focus> keys;
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    Result<Focus> focus = Focus::on(plan, pipeline.name, row);
    if (!tables_behind(plan, *focus).contains(table)) {
      continue;
    }
    if (!std::ranges::all_of(plan.tables[table].key, [&](const std::string& column) {
          return std::ranges::count(pipeline.key, column, &plan::Assignment::name) > 0;
        })) {
      return {};
    }
    keys.push_back(std::move(*focus));
  }
  return keys;
}

std::string run_side_by_side(const BackTest& test, const plan::Plan& plan,
                             const plan::Plan& running, const std::vector<Focus>& only = {}) {
  EpisodeLog before;
  EpisodeLog after;
  engine::TracingSink present_sink(before);
  engine::TracingSink edited_sink(after);
  StandIn present(running, running, present_sink);
  StandIn edited(plan, running, edited_sink);
  const auto wanted = [&](const input::MessageInput& message) {
    return only.empty() || std::ranges::any_of(only, [&](const Focus& focus) {
             return focus.concerns(message.topic);
           });
  };
  const Result<Reach> reach =
      rerun(test.state_folder, {.since = test.since, .wanted = wanted}, {&present, &edited});
  if (!reach) {
    return back_test_problem(reach.error());
  }
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("from").time(reach->from.value_or(reach->until));
  json.key("until").time(reach->until);
  control::write_count(json, "messages", reach->messages);
  control::write_count(json, "missing", reach->missing);
  write_comparison(before, after, test.limit, json.key("comparison"));
  json.end_object();
  return text;
}

}  // namespace

std::string back_test_plan(const BackTest& test, const plan::Plan& plan) {
  const auto running = running_plan_with_tables(test.state_folder);
  return running ? run_side_by_side(test, plan, **running) : back_test_problem(running.error());
}

Result<std::string> back_test_set(const BackTest& test, const engine::Command& command) {
  const auto running = running_plan_with_tables(test.state_folder);
  if (!running) {
    return running.error();
  }
  const Result<std::size_t> index = plan::table_named(**running, command.target);
  if (!index) {
    return index.error();
  }
  plan::Plan edited = **running;
  plan::Table& table = edited.tables[*index];
  Result<engine::CellEdit> edit = engine::edit_cells(
      table, table.rows.get(), table.overrides.value_or(plan::Overrides()), command, 0);
  if (!edit) {
    return edit.error();
  }
  table.overrides = std::move(edit->overrides);
  const std::vector<Focus> only = test.only_its_row
                                      ? keys_of_row(edited, *index, command.key.value_or(""))
                                      : std::vector<Focus>();
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("applied").boolean(false);
  control::write_count(json, "changed", edit->changed);
  json.key("back_test").raw(run_side_by_side(test, edited, **running, only));
  json.end_object();
  return text;
}

}  // namespace weir::explain
