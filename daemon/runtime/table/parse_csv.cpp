#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "plan/columns.h"
#include "table/read.h"
#include "textfile/sheet.h"

namespace weir::table {
namespace {

Result<plan::TableRows> read_sheet(textfile::LineReader& lines, const plan::Table& table,
                                   std::vector<std::string>& warnings) {
  const auto warn = [&](std::string_view message) {
    warnings.push_back(fmt::format("line {}: {}", lines.line_number(), message));
  };
  textfile::Sheet sheet(lines, {.notation = table.notation,
                                .decimal_setting = "the table's `decimal`",
                                .date_order_setting = "the table's `date_order`",
                                .warn = warn,
                                .may_hold_durations = true});
  const auto placed = [&](std::string_view cause) {
    return Error{fmt::format("line {}: {}", sheet.line(), cause)};
  };
  std::vector<std::string> wanted = table.key;
  wanted.insert(wanted.end(), table.columns_read.begin(), table.columns_read.end());
  std::ranges::transform(table.columns, std::back_inserter(wanted), &plan::Column::name);
  if (const Status header = sheet.read_header(wanted); !header) {
    return placed(header.error().message);
  }
  if (sheet.names().empty()) {
    return Error{"the file is empty; it needs a line that names the columns"};
  }
  std::vector<std::size_t> named;
  std::vector<std::string> columns;
  for (std::size_t column = 0; column < sheet.names().size(); ++column) {
    if (const std::string& name = sheet.names()[column]; !name.empty()) {
      named.push_back(column);
      columns.push_back(name);
      const plan::Column* declared = plan::find_column(table, name);
      if (std::ranges::count(table.key, name) > 0) {
        sheet.set_use(column, textfile::Use::kKey);
      } else if (declared != nullptr && declared->kind == plan::Column::Kind::kText) {
        sheet.set_use(column, textfile::Use::kText);
      }
    }
  }
  Result<plan::TableRows> rows = plan::TableRows::with_columns(std::move(columns), table.key);
  if (!rows) {
    return placed(rows.error().message);
  }
  std::vector<Value> cells(named.size());
  for (auto row = sheet.next(); !row || !row->empty(); row = sheet.next()) {
    if (!row) {
      return placed(row.error().cause);
    }
    std::ranges::transform(named, cells.begin(),
                           [&](std::size_t column) { return (*row)[column]; });
    if (const Status added = rows->add(cells); !added) {
      return placed(added.error().message);
    }
  }
  return rows;
}

}  // namespace

Result<plan::TableRows> parse_csv(std::string_view text, const plan::Table& table,
                                  std::vector<std::string>& warnings) {
  textfile::LineReader lines(text, {table.encoding, "the table's `encoding`"});
  if (const Status is_text = lines.check_start(); !is_text) {
    return is_text.error();
  }
  Result<plan::TableRows> rows = read_sheet(lines, table, warnings);
  if (!lines.status()) {
    return lines.status().error();
  }
  return rows;
}

}  // namespace weir::table
