// A key's readings as SVG, over its days without data and its excursions.
#pragma once

#include "report/markup.h"
#include "report/report.h"

namespace weir::report {

// One chart for each group of columns that have a like size. Empty if it has no numbers.
Markup key_charts(const Report& report, const TableRecord& table, const KeyRecord& key);

}  // namespace weir::report
