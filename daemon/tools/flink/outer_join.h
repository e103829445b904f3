// An outer interval join of Flink's emits a record without a partner when the watermark may have
// reached it already, and whatever follows then drops it as late. These two prevent that.
#pragma once

#include <string>

#include "flink/relation.h"

namespace weir::flink {

// Prepares either side.
Relation outer_side(Relation input, Job& job);
// The condition that the time of side `r` is between `from` and `to` after that of side `l`.
std::string outer_interval(Duration from, Duration to);

}  // namespace weir::flink
