// The reorder buffer. It wraps an ordered step, and hands it each record once the clock has reached
// the record's time: in time order, ties in arrival order, with the step's timers in between.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "base/layout.h"
#include "steps/step.h"

namespace weir::steps {

struct Ordering {
  const Layout& layout;  // Of the step's input.
  Fingerprint piece;
  std::size_t inputs = 1;  // Lateness is judged for each entry of `from` by itself.
};

std::unique_ptr<Step> make_ordered(std::unique_ptr<Step> step, const Ordering& ordering);

// These are for a state of such a step, with one input. Usually its buffer knows nothing but the
// moment of the last record that it kept in order, or dawn. If it knows more, this gives nothing.
std::optional<Moment> last_in_order(const StepState& state);
// Only for a state that gives a moment.
void set_last_in_order(StepState& state, Moment moment);

}  // namespace weir::steps
