// The end of a replay: each step in turn moves each key's clocks as far as it needs to give up what
// it holds. Keys take turns by time, so that results leave in time order.
#pragma once

#include "engine/pipeline.h"

namespace weir::engine {

void finish_pipeline(Pipeline& pipeline);

}  // namespace weir::engine
