// A step as the engine runs it: with a tracer and a reorder buffer around it, where it needs them.
#pragma once

#include <memory>
#include <vector>

#include "engine/footprint.h"
#include "engine/world.h"

namespace weir::engine {

class AlertRegistry;

struct Stage {
  std::unique_ptr<steps::Step> step;
  steps::Traits traits;
  Footprint footprint;

  bool withholds(const Record& record) const {
    return record.header.has(kProvisional & ~traits.reads);
  }
  bool holds_back(const Record& record, steps::Clocks clocks) const {
    return traits.ordered && steps::position_of(record.header.moment) > clocks.clock;
  }
};

// One for each step of the pipeline's plan. Its alerts are added to `board`.
std::vector<Stage> make_stages(Pipeline& pipeline, AlertRegistry& board);

}  // namespace weir::engine
