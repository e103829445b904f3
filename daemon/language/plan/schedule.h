// Named times of the week and the year, which may come from a table.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "plan/table.h"
#include "plan/timetable.h"

namespace weir::plan {

struct Schedule {
  std::string name;
  Timetable written;                 // Without the table's entries.
  std::optional<std::size_t> table;  // In the plan's `tables`.
};

// A cell of this column holds any number of entries, with commas or semicolons between them.
inline constexpr std::string_view kTimesColumn = "times";

// Adds the entries of every cell that can be read, and fails with the first that cannot.
Status read_times(const Table& table, const TableRows& rows, std::vector<TimetableEntry>& entries);

}  // namespace weir::plan
