#include "plan/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/json_writer.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"
#include "plan/column_reads.h"
#include "plan/overrides.h"
#include "plan/table_rows.h"

namespace weir::plan {
namespace {

constexpr std::size_t kLongestCellInWords = 40;

bool is_empty_cell(Value cell) {
  return cell.is_null() || (cell.is(Type::kText) && trim(cell.as_text()).empty());
}

bool counts_seconds(Value cell) {
  return cell.is_number() && cell.number() >= 0 && cell.number() <= to_seconds(kLongestDuration);
}

// Text needs its unit, since whoever types `10` rarely means seconds.
Value seconds_in_cell(Value cell) {
  if (!cell.is(Type::kText)) {
    return counts_seconds(cell) ? cell : Value();
  }
  const Result<Duration> length = parse_duration(cell.as_text());
  if (!length) {
    return {};
  }
  return *length % kSecond == 0 ? Value::integer(*length / kSecond)
                                : Value::real(to_seconds(*length));
}

Value truth_in_cell(Value cell) {
  const std::string word = to_lower(trim(to_text(cell)));
  if (word == "true" || word == "yes" || word == "1") {
    return Value::boolean(true);
  }
  return word == "false" || word == "no" || word == "0" ? Value::boolean(false) : Value();
}

// Null if the cell is not of that kind.
Value converted_cell(Column::Kind kind, Value cell, Arena& arena) {
  if (cell.is(Type::kList) || cell.is(Type::kMap)) {
    return {};
  }
  switch (kind) {
    case Column::Kind::kNumber:
      return to_number(cell);
    case Column::Kind::kDuration:
      return seconds_in_cell(cell);
    case Column::Kind::kText:
      return cell.is(Type::kText) ? cell : Value::text(arena.copy(to_text(cell)));
    case Column::Kind::kBool:
      return truth_in_cell(cell);
  }
  return {};
}

Error cell_refusal(const std::string& shown, std::string_view need) {
  return {fmt::format("cannot be {}: it must be {}", shown, need)};
}

std::string bounds_in_words(const Column& column) {
  const std::string least = cell_words(&column, column.min.get());
  const std::string most = cell_words(&column, column.max.get());
  if (column.min.get().is_null() || column.max.get().is_null()) {
    return column.min.get().is_null() ? "at most " + most : "at least " + least;
  }
  return fmt::format("from {} to {}", least, most);
}

std::string choices_in_words(const Column& column) {
  std::string words;
  for (const KeptValue& choice : column.choices) {
    words += (words.empty() ? "one of " : ", ") + cell_words(&column, choice.get());
  }
  return words;
}

// A file need not have a column that has a default. But if it has one of nearly that name which
// nothing uses, the default would silently stand in for what somebody has filled in.
Status check_absent_column(const Table& table, const TableRows& rows, const Column& column) {
  std::vector<std::string_view> unused;
  for (const std::string& name : rows.columns()) {
    if (find_column(table, name) == nullptr && !table.reads.contains(name) &&
        std::ranges::count(table.key, name) == 0) {
      unused.emplace_back(name);
    }
  }
  if (const std::optional<std::string_view> near = closest_word(column.name, unused)) {
    return Error{
        fmt::format("there is no column `{0}`, but one named `{1}`; rename it, or add `{0}`",
                    column.name, printable(*near))};
  }
  if (!column.fallback) {
    return Error{fmt::format("there is no column `{}`, and it has no `default`", column.name)};
  }
  return {};
}

Status check_declared_cells(const Table& table, const TableRows& rows) {
  for (const Column& column : table.columns) {
    if (rows.size() > 0 && std::ranges::count(rows.columns(), column.name) == 0) {
      if (Status allowed = check_absent_column(table, rows, column); !allowed) {
        return allowed;
      }
    }
  }
  Arena arena;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Arena::Scope scope(arena);
    const Value row = rows.row(index, arena);
    for (const Column& column : table.columns) {
      if (const Result<Value> cell = checked_cell(column, row.member(column.name), arena); !cell) {
        return Error{fmt::format("`{}` of {} {}", column.name, label_of_row(table, row),
                                 cell.error().message)};
      }
    }
  }
  return {};
}

}  // namespace

std::string_view word_for(Column::Kind kind) {
  constexpr auto kWords = std::to_array<std::string_view>({"number", "duration", "text", "bool"});
  return kWords.at(static_cast<std::size_t>(kind));
}

const Column* find_column(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(table.columns, name, &Column::name);
  return found == table.columns.end() ? nullptr : &*found;
}

Result<Value> typed_cell(const Column& column, Value cell, Arena& arena) {
  constexpr auto kNeeds = std::to_array<std::string_view>(
      {"a number", "a duration such as 30s or 10m", "text", "true or false"});
  if (is_empty_cell(cell)) {
    return Value();
  }
  const Value typed = converted_cell(column.kind, cell, arena);
  if (typed.is_null()) {
    return cell_refusal(cell_words(nullptr, cell),
                        kNeeds.at(static_cast<std::size_t>(column.kind)));
  }
  return typed;
}

Result<Value> checked_cell(const Column& column, Value cell, Arena& arena) {
  Result<Value> typed = typed_cell(column, cell, arena);
  if (!typed) {
    return typed;
  }
  const Value value = *typed;
  if (value.is_null()) {
    return column.fallback ? Result<Value>(column.fallback->get())
                           : Error{"cannot be empty: its column has no `default`"};
  }
  const Value least = column.min.get();
  const Value most = column.max.get();
  if ((!least.is_null() && value.number() < least.number()) ||
      (!most.is_null() && value.number() > most.number())) {
    return cell_refusal(cell_words(&column, value), bounds_in_words(column));
  }
  const auto is_it = [&](const KeptValue& choice) { return same_cell(choice.get(), value); };
  if (!column.choices.empty() && std::ranges::none_of(column.choices, is_it)) {
    return cell_refusal(cell_words(&column, value), choices_in_words(column));
  }
  return value;
}

bool same_cell(Value left, Value right) {
  const bool are_mixed_numbers =
      left.is_number() && right.is_number() && left.type() != right.type();
  return are_mixed_numbers ? left.number() == right.number() : left == right;
}

Value written_cell(const Column* column, Value cell, Arena& arena) {
  if (column == nullptr || column->kind != Column::Kind::kDuration || !counts_seconds(cell)) {
    return cell.present();
  }
  const Duration length = std::llround(cell.number() * static_cast<double>(kSecond));
  return Value::text(arena.copy(format_duration(length)));
}

std::string cell_words(const Column* column, Value cell) {
  if (cell.is_null()) {
    return "empty";
  }
  Arena arena;
  const std::string words =
      printable(to_text(written_cell(column, cell, arena)), kLongestCellInWords);
  return cell.is(Type::kText) ? "`" + words + "`" : words;
}

Status check_rows(const Table& table, const TableRows& rows, const TableRows* earlier) {
  if (table.columns.empty()) {
    return check_columns(table, rows, earlier);
  }
  if (Status fits = check_declared_cells(table, rows); !fits) {
    return fits;
  }
  const Result<TableRows> typed = rows_in_force(table, rows, {});
  return typed ? check_columns(table, *typed, earlier) : typed.error();
}

}  // namespace weir::plan
