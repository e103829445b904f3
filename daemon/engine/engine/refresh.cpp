#include "engine/refresh.h"

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

namespace weir::engine {
namespace {

bool is_concerned(const plan::Alerts& step, const steps::Cause& cause) {
  return !cause.table || std::ranges::any_of(step.alerts, [&](const plan::Alert& alert) {
    return std::ranges::count(alert.causes.tables, *cause.table) > 0;
  });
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

void refresh_all(Graph& graph, steps::Cause cause) {
  std::vector<std::size_t> unread;
  for (std::size_t table = 0; table < graph.plan->tables.size(); ++table) {
    if (!graph.world.tables.rows(table)) {
      unread.push_back(table);
    }
  }
  cause.unread = unread;
  for (Pipeline& pipeline : graph.pipelines) {
    for (const plan::Step& step : pipeline.plan().steps) {
      const auto* alerts = std::get_if<plan::Alerts>(&step.work);
      if (alerts != nullptr && !pipeline.quarantined() && is_concerned(*alerts, cause)) {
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
