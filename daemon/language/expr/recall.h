// Remembering calls are lifted out of their expression and run before it. So each sees every
// record exactly once, wherever it stands and however often it is written.
#pragma once

#include <cstddef>
#include <vector>

#include "expr/operand.h"

namespace weir::expr {

struct LiftedCall {
  Fingerprint meaning;
  std::size_t cell = 0;
  Operands arguments;  // May recall the calls before this one.
};

// Stands in the place of `calls[index]`.
Operand make_recall(std::size_t index);
// Runs `calls` in order, and then `body`.
Operand make_remembering(std::vector<LiftedCall> calls, Operand body);

}  // namespace weir::expr
