// What a plan's switches need from beyond their keys.
#pragma once

#include <cstddef>
#include <optional>

#include "engine/graph.h"

namespace weir::engine {

// False for null.
bool has_switch(const Pipeline* pipeline);

// Starts the waits of the keys in each `watch`, or in those that name this table, and ends those of
// keys that only it had brought in.
void watch_switches(Graph& graph, std::optional<std::size_t> table = std::nullopt);

// The device behind a broker may have started afresh while that was out of reach.
void resend_switches(Graph& graph, std::size_t broker);

// After a reload has copied the state. A position says where a thing in the world stands, so it
// also outlives the edits that lose a pipeline's keys: a new name, or another way of telling time.
void carry_switches(Graph& old, Graph& next);
// Whether a reload would keep the positions of the switch in this pipeline of `old`.
bool keeps_switch(const Pipeline& pipeline, Graph& old, Graph& next);
// At the end of a reload, tells the positions to outputs that are new.
void resend_rerouted_switches(Graph& old, Graph& next);

}  // namespace weir::engine
