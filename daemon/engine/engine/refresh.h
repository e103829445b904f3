// The causes of a refresh that come from outside a key. Each visits the keys of the steps that it
// may concern once, and leaves a key unchanged, and so unsaved, unless something differs for it.
// Causes that come with time are timers of the steps themselves.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>

#include "engine/graph.h"

namespace weir::engine {

// Called for each key of a step just before that is refreshed, and also if the pipeline is stopped.
using PrepareKey = std::function<void(Pipeline& pipeline, std::size_t step, Key& key)>;

// `cause` says for a trace what has happened to it. If it `was_outdated`, a reload has left its
// alerts to this refresh, and may have edited their conditions.
void refresh_for_table(Graph& graph, std::size_t table, std::string_view cause, bool was_outdated);
void refresh_for_clock_step(Graph& graph);
// `edited` names the alerts whose conditions are not those of the plan before.
void refresh_for_reload(Graph& graph, std::span<const std::string_view> edited,
                        const PrepareKey& prepare);
// Tables and conditions may have changed while the alerts in `resumed` were paused.
void refresh_for_resume(Graph& graph, std::span<const std::string_view> resumed);

}  // namespace weir::engine
