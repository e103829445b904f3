#include <fmt/format.h>

#include <algorithm>

#include "base/value_text.h"
#include "config/readers.h"
#include "config/values.h"
#include "plan/columns.h"
#include "plan/table_rows.h"

namespace weir::config {
namespace {

constexpr auto kTableKeys = std::to_array<Key>({
    safe({"key", kTexts, "", "The columns that tell the rows apart"}),
    {"file", kFile, "", "A CSV file with a header"},
    {"encoding", kText, "", "That of the file, such as windows-1252; by default UTF-8"},
    kDateOrderKey,
    kDecimalKey,
    {"sqlite", kFile, "", "An SQLite database, which is only read"},
    {"query", kText, "", "The SELECT that gives the database's rows"},
    safe({"rows", kAnything, "", "The rows themselves, as a list of maps"}),
    safe(nested("columns", kNamed, kColumnSection, "The types and bounds of columns, by name")),
});

// The key's, then every other that some row names.
std::vector<std::string> columns_of(std::span<const Node* const> rows,
                                    std::vector<std::string> columns) {
  for (const Node* row : rows) {
    for (const Node::Entry& cell : row->entries) {
      if (std::ranges::count(columns, cell.key->text) == 0) {
        columns.push_back(cell.key->text);
      }
    }
  }
  return columns;
}

// A key such as `007` or `1.10` stays as it was written, or no record could match it. So does a
// cell of a column of text.
Value cell_of(const Node& node, const std::string& name, const plan::Table& table, Arena& arena) {
  const plan::Column* column = plan::find_column(table, name);
  const bool is_text = std::ranges::count(table.key, name) > 0 ||
                       (column != nullptr && column->kind == plan::Column::Kind::kText);
  const Value value = value_of(node, arena);
  return is_text && value.is_number() && to_text(value) != node.text ? Value::text(node.text)
                                                                     : value;
}

// Says whether it could. The compiler finds the declared cells that a row leaves out.
bool add_written_row(const Node& row, const plan::Table& table, plan::TableRows& rows,
                     Report& report) {
  if (!row.is(Node::Kind::kMap)) {
    report_mismatch(row, "a map of columns to values", report);
    return false;
  }
  Arena arena;
  bool fits = true;
  const std::span<const std::string> columns = rows.columns();
  std::vector<Value> cells(columns.size());
  for (const auto& [name, value] : row.entries) {
    const Value cell = cell_of(*value, name->text, table, arena);
    cells[static_cast<std::size_t>(std::ranges::find(columns, name->text) - columns.begin())] =
        cell;
    const plan::Column* column = plan::find_column(table, name->text);
    if (const auto checked = column != nullptr ? plan::checked_cell(*column, cell, arena) : cell;
        !checked) {
      report.error(*value, fmt::format("`{}` {}", name->text, checked.error().message));
      fits = false;
    }
  }
  const Status added = rows.add(cells);
  if (!added) {
    report.error(row, added.error().message);
  }
  return fits && added;
}

}  // namespace

constexpr Keys kTableSection{"table", "a table", kTableKeys, "key"};

std::shared_ptr<const plan::TableRows> read_rows(const Node& list, const plan::Table& table,
                                                 Report& report) {
  if (!list.is(Node::Kind::kList)) {
    report_mismatch(list, "a list of rows", report);
    return nullptr;
  }
  if (table.key.empty()) {
    return nullptr;
  }
  Result<plan::TableRows> rows =
      plan::TableRows::with_columns(columns_of(list.items, table.key), table.key);
  bool is_sound = true;
  for (const Node* row : list.items) {
    is_sound = add_written_row(*row, table, *rows, report) && is_sound;
  }
  return is_sound ? std::make_shared<const plan::TableRows>(std::move(*rows)) : nullptr;
}

plan::draft::Table read_table(const Section& section) {
  plan::Table table{.name = section.title().text};
  for (const Node* column : section.scalars("key")) {
    if (std::ranges::count(table.key, column->text) > 0) {
      section.report().error(*column, "this column is repeated", "list it once");
    } else {
      table.key.push_back(column->text);
    }
  }
  if (section.has("key") && section.items("key").empty()) {
    section.refuse("key", "needs at least one column");
  }
  table.columns = read_columns(section, table.key);
  if (!section.has("file")) {
    section.refuse("encoding date_order decimal", "is only for a `file`");
  }
  if (section.has("rows")) {
    section.refuse("file sqlite query", "cannot stand beside `rows`");
    table.rows = read_rows(*section.find("rows")->value, table, section.report());
  } else if (section.has("file")) {
    section.refuse("sqlite query", "cannot stand beside `file`");
    table.kind = plan::Table::Kind::kFile;
    section.read("file", table.path);
    section.read("encoding", table.encoding);
    section.read("date_order", table.notation.date_order);
    section.read("decimal", table.notation.decimal);
  } else if (section.has("sqlite") && section.has("query")) {
    table.kind = plan::Table::Kind::kSqlite;
    section.read("sqlite", table.path);
    section.read("query", table.query);
  } else if (section.understood()) {
    section.report().error(section.title(),
                           "a table needs `file`, `rows`, or `sqlite` with a `query`");
  }
  return {std::move(table), section.title().id};
}

}  // namespace weir::config
