#include "engine/refresh.h"

#include <algorithm>
#include <string>
#include <variant>

namespace weir::engine {
namespace {

bool is_concerned(const plan::Alerts& step, const steps::Cause& cause, const Tables& tables) {
  bool concerned = !cause.table;
  for (const plan::Alert& alert : step.alerts) {
    for (const std::size_t table : alert.causes.tables) {
      // A table that a reload adds has no rows until its own input, which then refreshes.
      if (!cause.table && !tables.rows(table)) {
        return false;
      }
      concerned = concerned || cause.table == table;
    }
  }
  return concerned;
}

void refresh_key(Pipeline& pipeline, Key& key, const plan::Reach& reach, steps::Cause cause) {
  for (std::size_t step = reach.first_step; step <= reach.step; ++step) {
    cause.waiting_until = std::max(cause.waiting_until, key.states[step]->last_waiting());
  }
  Run run(pipeline, key);
  const Arena::Scope scope(run.arena());
  if (run.step(reach.step).refresh(cause, run)) {
    run.commit();
  }
}

void refresh_all(Graph& graph, const steps::Cause& cause) {
  for (Pipeline& pipeline : graph.pipelines) {
    for (const plan::Step& step : pipeline.plan().steps) {
      const auto* alerts = std::get_if<plan::Alerts>(&step.work);
      if (alerts != nullptr && !pipeline.quarantined() &&
          is_concerned(*alerts, cause, graph.world.tables)) {
        for (Key& key : pipeline.keys()) {
          refresh_key(pipeline, key, alerts->reach, cause);
        }
      }
    }
  }
}

}  // namespace

void refresh_for_table(Graph& graph, std::size_t table) {
  const std::string text = "the table " + graph.plan->tables[table].name + " changed";
  refresh_all(graph, {.text = text, .table = table});
}

void refresh_for_reload(Graph& graph, std::span<const std::string_view> edited) {
  refresh_all(graph, {.text = "the configuration was reloaded", .edited = edited});
}

}  // namespace weir::engine
