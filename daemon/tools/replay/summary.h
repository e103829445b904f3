// What a simulated run counted, for people.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/stats.h"
#include "replay/replay.h"

namespace weir::replay {

// A line for each source and pipeline, then one for each thing that looks wrong.
std::vector<std::string> describe(const engine::Stats& stats);

std::string summarise(const Outcome& outcome);

// If most of the records were lost on the way, a sentence that says why.
std::optional<std::string> heavy_loss(const engine::Stats& stats);

}  // namespace weir::replay
