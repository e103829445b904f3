// The three ways in which a table's rows in force change: its source is read again, an operator
// sets a cell, or a reload edits it. Each logs the cells that differ, and the overrides that end.
#pragma once

#include <cstddef>

#include "engine/graph.h"

namespace weir::engine {

// These two also have the alerts judged again.
void change_source(Graph& graph, std::size_t table, Tables::Rows source);
Result<std::size_t> change_cells(Graph& graph, const Command& command);

// For both, `next` has taken over the state of `old`.
// A file's rows follow a reload as an input of their own. If the file was edited with the plan, as
// when a column is renamed, its old rows would raise or clear alarms in between.
void mark_outdated_tables(const Graph& old, Graph& next);
void log_reloaded_tables(const Graph& old, Graph& next);

}  // namespace weir::engine
