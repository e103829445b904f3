// A table has two layers. Its *source* is the rows as the file, the database or the configuration
// gives them. Its *rows in force*, which lookups see, are those with each declared cell in its
// type, defaults filled in, and operators' overrides on top.
//
// An override remembers the source's cell that it hides, and stands only while that stays the same.
// So with -10 in the file and -15 set, an edit of another cell keeps -15, and an edit of this one
// to -12 gives -12: whoever spoke last wins.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/result.h"
#include "plan/table.h"
#include "plan/table_rows.h"

namespace weir::plan {

// In one table. A `set` that would go beyond either is refused.
inline constexpr std::size_t kMostOverrides = 10'000;
inline constexpr std::size_t kLongestOverride = 500;  // Bytes of text.

// The values of the row's key columns, as text.
std::vector<std::string> key_of_row(const Table& table, Value row);
// Null if there is no such row.
Value find_row(const TableRows& rows, std::span<const std::string> key, Arena& arena);

// The cell that lookups would see of a source's row, if nobody had overridden it. One that does not
// fit its column is left as it is; only rows that were read before the column was edited have any.
Value cell_in_force(const Column& column, Value source_row, Arena& arena);
// What an override of that cell has as `hides`.
Value cell_to_hide(const Column& column, Value source_row, Arena& arena);

// Fails only if they would be too large.
Result<TableRows> rows_in_force(const Table& table, const TableRows& source,
                                const Overrides& overrides);

// Why the override does not stand over `source`, for a sentence; empty if it does.
std::string_view why_ended(const Table& table, const TableRows& source, const CellName& name,
                           const Override& cell);
// Those overrides of `earlier` that would stand over the rows of `table`, which is its successor.
Overrides carried_over(const Table& earlier, const Overrides& overrides, const Table& table);

}  // namespace weir::plan
