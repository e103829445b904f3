// What a change of a table altered, in words for the log.
#pragma once

#include <string>

#include "plan/table.h"
#include "plan/table_rows.h"

namespace weir::table {

// Such as "`high` of f1 from -10 to -15; the row f2 is new". It names the first ten changes and
// counts the rest. Empty if the rows differ only in their order.
std::string describe_changes(const plan::Table& table, const plan::TableRows& before,
                             const plan::TableRows& after);

}  // namespace weir::table
