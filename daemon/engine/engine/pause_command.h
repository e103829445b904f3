// The commands `pause` and `resume`.
//
// A paused pipeline keeps its state, takes no record and runs no timer. What it knows goes out of
// date meanwhile, so when it resumes nothing may be announced from that alone: its waits start
// afresh, it takes the latest records that it missed (pause.h), and only then are its alarms
// reviewed.
#pragma once

#include <set>
#include <string>

#include "engine/graph.h"

namespace weir::engine {

// Says how many pipelines have stopped or started, counting those downstream.
Result<std::size_t> pause_or_resume(Graph& graph, const Command& command);

std::set<std::string> paused_pipelines(const Graph& graph);
// Brings up to date those that were paused, and now run. A reload can end a pause too, by giving a
// pipeline another input.
void resume_pipelines(Graph& graph, const std::set<std::string>& were_paused);

}  // namespace weir::engine
