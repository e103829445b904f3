// Columns that Flink would take for timestamps, and that hold here whatever the payload had: an
// epoch number of some unit, or text. A duration is a number of seconds, so beside one of them it
// is converted to the column's unit, and text is read as a time. For sql/ only.
#pragma once

#include <vector>

#include "sql/builder.h"

namespace weir::sql {

// The field that `source` reads its time from, unless that is said to count seconds.
RawTimes raw_times_of(const draft::Source& source);
// The items that hand on one of `raw`.
RawTimes raw_times_among(const std::vector<Item>& items, const RawTimes& raw);
// Rewrites each sum or comparison in `tree` that holds both a duration and one of `raw`.
void match_units(Node& tree, const RawTimes& raw, const Builder& builder);

}  // namespace weir::sql
