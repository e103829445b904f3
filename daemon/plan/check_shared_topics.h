// Refuses the uses of `$share/GROUP/` that would count a message twice, or not at all.
#pragma once

#include "plan/compiler.h"

namespace weir::plan {

void check_shared_topics(const Plan& plan, Compiler& compiler);

}  // namespace weir::plan
