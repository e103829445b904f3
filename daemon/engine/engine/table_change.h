// The three ways in which a table's rows in force change: its source is read again, an operator
// sets a cell, or a reload edits it. Each logs the cells that differ, and the overrides that end.
#pragma once

#include <cstddef>
#include <span>

#include "engine/graph.h"

namespace weir::engine {

// These two also have the alerts judged again.
void change_source(Graph& graph, std::size_t table, Tables::Rows source);
Result<std::size_t> change_cells(Graph& graph, const Command& command);

// For both, `next` has taken over the state of the graph before it. The reload has the alerts
// judged again, except those of a table whose rows are still to come: it may have been edited with
// the plan, and its old rows would then raise or clear alarms in between.
void take_sources(Graph& next, std::span<const TableSource> sources);
void log_reloaded_tables(const Graph& old, Graph& next);

}  // namespace weir::engine
