// The cells of a table's declared columns: their types, their bounds and their defaults.
#pragma once

#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/result.h"
#include "base/value.h"
#include "plan/table.h"

namespace weir::plan {

// In the order of Column::Kind.
inline constexpr std::string_view kColumnKindWords = "number duration text bool";
std::string_view word_for(Column::Kind kind);

// Null if it is not declared.
const Column* find_column(const Table& table, std::string_view name);

// The errors of these two go on from the cell's name, as in "cannot be 12: it must be at most 10".
// Their values borrow from `cell`, the column and the arena.

// The cell as a value of the column's type, or null if it is empty. A duration becomes a number of
// seconds, as it does in an expression.
Result<Value> typed_cell(const Column& column, Value cell, Arena& arena);
// The same within the column's bounds and choices, with its default in place of an empty one.
Result<Value> checked_cell(const Column& column, Value cell, Arena& arena);

// Numbers are compared by their value, so -10 is -10.0.
bool same_cell(Value left, Value right);

// A typed cell as a person would write it, so a duration is text such as `10m`. The column may be
// null.
Value written_cell(const Column* column, Value cell, Arena& arena);
// The same for a sentence: printable, short, and `empty` for null.
std::string cell_words(const Column* column, Value cell);

// Fails if rows, as they were read, do not fit the table's declared columns or what the
// configuration reads of them. `earlier` are the rows that they would replace, or null.
Status check_rows(const Table& table, const TableRows& rows, const TableRows* earlier);

}  // namespace weir::plan
