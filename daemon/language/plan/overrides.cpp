#include "plan/overrides.h"

#include <algorithm>
#include <utility>

#include "base/value_text.h"
#include "plan/columns.h"

namespace weir::plan {
namespace {

struct PlacedColumn {
  const Column* column = nullptr;
  std::size_t position = 0;
};

// Adds to `names` the declared columns that it lacks. Key cells stay as they are, as they are
// compared as text.
std::vector<PlacedColumn> place_declared_columns(const Table& table,
                                                 std::vector<std::string>& names) {
  std::vector<PlacedColumn> placed;
  for (const Column& column : table.columns) {
    if (std::ranges::count(table.key, column.name) > 0) {
      continue;
    }
    const auto position =
        static_cast<std::size_t>(std::ranges::find(names, column.name) - names.begin());
    if (position == names.size()) {
      names.push_back(column.name);
    }
    placed.push_back({&column, position});
  }
  return placed;
}

}  // namespace

std::vector<std::string> key_of_row(const Table& table, Value row) {
  std::vector<std::string> key;
  key.reserve(table.key.size());
  for (const std::string& column : table.key) {
    key.push_back(to_text(row.member(column)));
  }
  return key;
}

Value find_row(const TableRows& rows, std::span<const std::string> key, Arena& arena) {
  const std::span<Value> parts = arena.allocate<Value>(key.size());
  std::ranges::transform(key, parts.begin(), Value::text);
  return rows.find(parts, arena);
}

Value cell_to_hide(const Column& column, Value source_row, Arena& arena) {
  const Value cell = source_row.member(column.name).present();
  const Result<Value> typed = typed_cell(column, cell, arena);
  return typed ? *typed : cell;
}

Value cell_in_force(const Column& column, Value source_row, Arena& arena) {
  const Value cell = cell_to_hide(column, source_row, arena);
  return cell.is_null() && column.fallback ? column.fallback->get() : cell;
}

Result<TableRows> rows_in_force(const Table& table, const TableRows& source,
                                const Overrides& overrides) {
  std::vector<std::string> names(source.columns().begin(), source.columns().end());
  const std::vector<PlacedColumn> declared = place_declared_columns(table, names);
  std::vector<Value> cells(names.size());
  Result<TableRows> rows = TableRows::with_columns(std::move(names), table.key);
  Arena arena;
  for (std::size_t index = 0; rows && index < source.size(); ++index) {
    const Arena::Scope scope(arena);
    const Value row = source.row(index, arena);
    std::ranges::transform(row.as_map(), cells.begin(), &Member::value);
    CellName name{.key = key_of_row(table, row)};
    for (const auto& [column, position] : declared) {
      name.column = column->name;
      const auto set = overrides.find(name);
      cells[position] =
          set != overrides.end() ? set->second.value.get() : cell_in_force(*column, row, arena);
    }
    if (const Status added = rows->add(cells); !added) {
      return added.error();
    }
  }
  return rows;
}

std::string_view why_ended(const Table& table, const TableRows& source, const CellName& name,
                           const Override& cell) {
  const Column* column = find_column(table, name.column);
  if (column == nullptr || !column->editable) {
    return "its column is not editable";
  }
  Arena arena;
  const Result<Value> checked = checked_cell(*column, cell.value.get(), arena);
  if (!checked || !same_cell(*checked, cell.value.get())) {
    return "its column does not allow that value";
  }
  const Value row = find_row(source, name.key, arena);
  if (row.is_null()) {
    // A file that is being saved lacks rows for a moment, so the override waits for its row.
    return table.kind == Table::Kind::kRows ? "its row is gone" : "";
  }
  return same_cell(cell_to_hide(*column, row, arena), cell.hides.get())
             ? ""
             : "the table's own cell has changed";
}

Overrides carried_over(const Table& earlier, const Overrides& overrides, const Table& table) {
  if (earlier.key != table.key || !table.rows) {
    return {};
  }
  Overrides standing = overrides;
  std::erase_if(standing, [&](const auto& entry) {
    return !why_ended(table, *table.rows, entry.first, entry.second).empty();
  });
  return standing;
}

}  // namespace weir::plan
