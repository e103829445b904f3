#include "engine/refresh.h"

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

namespace weir::engine {
namespace {

// The step's reach, if it is refreshed and the cause may concern it.
const plan::Reach* reach_concerned(const plan::Step& step, const steps::Cause& cause) {
  const auto includes = [&](const plan::Causes& causes) {
    return !cause.table || std::ranges::count(causes.tables, *cause.table) > 0;
  };
  if (const auto* rules = std::get_if<plan::Switch>(&step.work)) {
    return includes(rules->causes) ? &rules->reach : nullptr;
  }
  const auto* alerts = std::get_if<plan::Alerts>(&step.work);
  const auto is_concerned = [&](const plan::Alert& alert) {
    return includes(alert.causes) || !alert.unless_during.empty();
  };
  return alerts != nullptr && std::ranges::any_of(alerts->alerts, is_concerned) ? &alerts->reach
                                                                                : nullptr;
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

void refresh_keys(Pipeline& pipeline, const plan::Reach& reach, const steps::Cause& cause,
                  const PrepareKey& prepare) {
  for (Key& key : pipeline.keys()) {
    if (prepare) {
      prepare(pipeline, reach.step, key);
    }
    if (!pipeline.stopped()) {
      refresh_key(pipeline, key, reach, cause);
    }
  }
}

void refresh_all(Graph& graph, steps::Cause cause, const PrepareKey& prepare = nullptr) {
  std::vector<std::size_t> unread;
  const Tables& tables = graph.world.tables;
  for (std::size_t table = 0; table < graph.plan->tables.size(); ++table) {
    // A table that never could be read must not hold up the changes of another.
    const bool lacks_rows = !tables.rows(table) && !cause.table;
    if (lacks_rows || (tables.is_outdated(table) && cause.table != table)) {
      unread.push_back(table);
    }
  }
  cause.unread = unread;
  for (Pipeline& pipeline : graph.pipelines) {
    for (const plan::Step& step : pipeline.plan().steps) {
      if (const plan::Reach* reach = reach_concerned(step, cause)) {
        refresh_keys(pipeline, *reach, cause, prepare);
      }
    }
  }
}

}  // namespace

void refresh_for_table(Graph& graph, std::size_t table, std::string_view cause, bool was_outdated) {
  std::vector<std::string_view> edited;
  if (was_outdated) {
    for (const AlertHandle& handle : graph.board.handles()) {
      edited.emplace_back(handle.alert().name);
    }
  }
  refresh_all(graph, {.text = cause, .table = table, .edited = edited});
}

void refresh_for_clock_step(Graph& graph) {
  refresh_all(graph, {.text = "the clock was stepped", .clock_stepped = true});
}

void refresh_for_resume(Graph& graph, std::span<const std::string_view> resumed) {
  refresh_all(graph, {.text = "a pipeline was resumed", .edited = resumed});
}

void refresh_for_reload(Graph& graph, std::span<const std::string_view> edited,
                        const PrepareKey& prepare) {
  refresh_all(graph, {.text = "the configuration was reloaded", .edited = edited}, prepare);
}

}  // namespace weir::engine
