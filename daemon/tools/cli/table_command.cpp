// The command `table`.
#include <fmt/format.h>

#include <vector>

#include "base/value_text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

constexpr Positional kShownTable{.name = "TABLE",
                                 .help = "The table; without one, all are listed",
                                 .count = Positional::Count::kOptional};
constexpr Option kChangedOption{.name = "changed",
                                .help = "Only rows in which a cell has been set"};
constexpr Option kSkipRowsOption{
    .name = "skip", .value_name = "N", .help = "Begin after this many rows; 1000 are shown"};

bool is_editable_column(Value column) { return column.member("editable") == Value::boolean(true); }

std::string table_list_page(Value result) {
  Table list({"TABLE", ">ROWS", ">CHANGED", "EDITABLE"});
  for (const Value table : items_of(result.member("tables"))) {
    std::vector<std::string> editable;
    for (const Value column : items_of(table.member("columns"))) {
      if (is_editable_column(column)) {
        editable.push_back(text_in(column, "name"));
      }
    }
    list.add({text_in(table, "name"),
              table.member("read") == Value::boolean(true) ? text_in(table, "row_count") : "unread",
              text_in(table, "changed_cells"), fmt::to_string(fmt::join(editable, ", "))});
  }
  return list.empty() ? "The configuration has no tables\n" : list.render();
}

std::string rows_in_force_text(Value result) {
  const std::span<const Value> columns = items_of(result.member("columns"));
  Table rows;
  std::vector<Table::Cell> headings;
  for (const Value column : columns) {
    headings.emplace_back(text_in(column, "name"), Tone::kStrong);
  }
  rows.add(std::move(headings));
  for (const Value row : items_of(result.member("rows"))) {
    std::vector<Table::Cell> cells;
    for (const Value column : columns) {
      const std::string name = text_in(column, "name");
      const bool is_changed = !row.member("changed").member(name).is_null();
      cells.emplace_back(text_in(row.member("cells"), name) + (is_changed ? " *" : ""),
                         is_changed ? Tone::kWarning : Tone::kPlain);
    }
    rows.add(std::move(cells));
  }
  return rows.render();
}

std::string changed_cells_text(Value result) {
  Table changes({"* KEY", "COLUMN", "VALUE", "ORIGINAL", "SET AT", "BY", "WHY"});
  for (const Value row : items_of(result.member("rows"))) {
    for (const auto& [name, change] : members_of(row.member("changed"))) {
      changes.add({"  " + text_in(row, "key"), std::string(name),
                   text_in(row.member("cells"), name), text_in(change, "original"),
                   time_text(change.member("at")), text_in(change, "by"), text_in(change, "why")});
    }
  }
  return changes.empty() ? "" : "\n" + changes.render();
}

std::string editable_columns_text(Value result) {
  Table columns({"EDITABLE", "LABEL", "TYPE", "UNIT", "MIN", "MAX", "DEFAULT", "CHOICES"});
  for (const Value column : items_of(result.member("columns"))) {
    if (!is_editable_column(column)) {
      continue;
    }
    std::vector<std::string> choices;
    for (const Value choice : items_of(column.member("choices"))) {
      choices.push_back(to_text(choice));
    }
    const std::string name = text_in(column, "name");
    const std::string label = text_in(column, "label");
    columns.add({name, label == name ? "" : label, text_in(column, "type"), text_in(column, "unit"),
                 text_in(column, "min"), text_in(column, "max"), text_in(column, "default"),
                 fmt::to_string(fmt::join(choices, ", "))});
  }
  return columns.empty() ? "" : "\n" + columns.render();
}

std::string one_table_page(Value result) {
  if (result.member("read") != Value::boolean(true)) {
    return "The table has not been read; see `weir status`\n";
  }
  const std::size_t shown = items_of(result.member("rows")).size();
  const double matched = number_in(result, "matched");
  const std::string share =
      static_cast<double>(shown) < matched
          ? fmt::format("These are {} of {:.0f} rows; --skip shows others\n", shown, matched)
          : "";
  return (shown > 0 ? rows_in_force_text(result) : "No rows\n") + share +
         changed_cells_text(result) + editable_columns_text(result);
}

Exit run_table(const Arguments& arguments) {
  const Value table = field_of(arguments, kShownTable);
  const bool skips = arguments.has(kSkipRowsOption);
  const Value skip = parse_number(skips ? arguments.value(kSkipRowsOption) : "0");
  if (!skip.is(Type::kInt)) {
    return fail(Exit::kUsage, "--skip needs a whole number");
  }
  if (table.is_null() && (skips || arguments.has(kChangedOption))) {
    return fail(Exit::kUsage, "--skip and --changed go with a TABLE");
  }
  const std::string request =
      control::request_line("table", {{"table", table},
                                      {"key", field_of(arguments, kKeyPositional)},
                                      {"changed", Value::boolean(arguments.has(kChangedOption))},
                                      {"skip", skip}});
  return show(arguments, ask_or_recall(arguments, request),
              table.is_null() ? table_list_page : one_table_page);
}

}  // namespace

Command table_command() {
  return {.name = "table",
          .summary = "Show a table's rows as the daemon uses them, and who has changed which",
          .examples = {{"See the limits in force", "weir table limits"},
                       {"See what differs from the file", "weir table limits --changed"}},
          .options = {kChangedOption, kSkipRowsOption, kStateDirOption, kJsonOption},
          .positionals = {kShownTable, kKeyPositional},
          .run = run_table};
}

}  // namespace weir::cli
