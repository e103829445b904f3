// The reorder buffer. It wraps an ordered step, and hands it each record once the clock has reached
// the record's time: in time order, ties in arrival order, with the step's timers in between.
#pragma once

#include <cstddef>
#include <memory>

#include "base/layout.h"
#include "steps/step.h"

namespace weir::steps {

struct Ordering {
  const Layout& layout;  // Of the step's input.
  Fingerprint piece;
  std::size_t inputs = 1;  // Lateness is judged for each entry of `from` by itself.
};

std::unique_ptr<Step> make_ordered(std::unique_ptr<Step> step, const Ordering& ordering);

}  // namespace weir::steps
