#include "explain/back_test.h"

#include <utility>

#include "control/protocol.h"
#include "engine/cell_edit.h"
#include "explain/episodes.h"
#include "explain/past.h"
#include "plan/search.h"

namespace weir::explain {
namespace {

std::string back_test_problem(const Error& error) {
  return control::object_of({{"problem", Value::text(error.message)}});
}

std::string run_side_by_side(const BackTest& test, const plan::Plan& plan,
                             const plan::Plan& running) {
  EpisodeLog before;
  EpisodeLog after;
  engine::TracingSink present_sink(before);
  engine::TracingSink edited_sink(after);
  StandIn present(running, running, present_sink);
  StandIn edited(plan, running, edited_sink);
  const Result<Reach> reach = rerun(test.state_folder, {.since = test.since}, {&present, &edited});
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
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("applied").boolean(false);
  control::write_count(json, "changed", edit->changed);
  json.key("back_test").raw(run_side_by_side(test, edited, **running));
  json.end_object();
  return text;
}

}  // namespace weir::explain
