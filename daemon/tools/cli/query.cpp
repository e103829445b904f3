#include <fmt/core.h>

#include "base/csv_cell.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"
#include "cli/archive.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/table.h"
#include "store/history_reader.h"

namespace weir::cli {
namespace {

constexpr Positional kSqlPositional{.name = "SQL", .help = "One SELECT, in SQLite's dialect"};
constexpr Option kRowFormatOption{.name = "format",
                                  .value_name = "FORMAT",
                                  .help = "Print the rows as a `table`, `csv` or `json`",
                                  .default_value = "table"};

// A list of objects, printed as the rows come.
Status print_rows_as_json(store::HistoryReader& reader, const std::string& sql) {
  std::string_view opening = "[";
  Status done = reader.query(sql, [&](std::span<const Member> row) {
    return print(std::exchange(opening, ",")) && print_json(to_json(Value::map(row)));
  });
  if (done) {
    print(opening == "[" ? "[]\n" : "]\n");
  }
  return done;
}

std::string cell_text(const Member& cell) {
  if (cell.name == "_time" && cell.value.is_number()) {
    if (const auto reading = read_time(cell.value, {.unit = TimeUnit::kSeconds})) {
      return format_time(reading->time);
    }
  }
  return cell.value.is_null() ? "" : to_text(cell.value);
}

// In pages, each aligned by itself, so that a long answer needs little memory.
Status print_rows_as_table(store::HistoryReader& reader, const std::string& sql) {
  constexpr std::size_t kPageRows = 10'000;
  Table table;
  std::size_t count = 0;
  Status done = reader.query(sql, [&](std::span<const Member> row) {
    std::vector<std::string> headings;
    std::vector<Table::Cell> cells;
    for (const Member& cell : row) {
      headings.push_back(fmt::format(
          "{}{}", cell.value.is_number() && cell.name != "_time" ? ">" : "", cell.name));
      cells.emplace_back(cell_text(cell));
    }
    const bool begins_page = count++ % kPageRows == 0;
    const bool is_read = !begins_page || print(std::exchange(table, Table(headings)).render());
    table.add(std::move(cells));
    return is_read;
  });
  print(table.render());
  if (done && count == 0) {
    print_aside("No rows\n");
  }
  return done;
}

Status print_rows_as_csv(store::HistoryReader& reader, const std::string& sql) {
  bool is_first = true;
  return reader.query(sql, [&](std::span<const Member> row) {
    const auto print_line = [&](const auto& text_of) {
      std::string line;
      for (const Member& cell : row) {
        line.append(&cell == row.data() ? "" : ",").append(csv_cell(text_of(cell)));
      }
      return print(line + "\n");
    };
    if (std::exchange(is_first, false)) {
      print_line([](const Member& cell) { return cell.name; });
    }
    return print_line(cell_text);
  });
}

using RowsPrinter = Status (*)(store::HistoryReader& reader, const std::string& sql);

Result<RowsPrinter> printer_for(const Arguments& arguments) {
  const std::string format = arguments.value(kRowFormatOption);
  if (arguments.has(kJsonOption) && arguments.has(kRowFormatOption) && format != "json") {
    return Error{"give either --json or --format"};
  }
  if (arguments.has(kJsonOption) || format == "json") {
    return &print_rows_as_json;
  }
  if (format != "table" && format != "csv") {
    return Error{"--format takes one of: table, csv, json"};
  }
  return format == "csv" ? &print_rows_as_csv : &print_rows_as_table;
}

Exit run_query(const Arguments& arguments) {
  const Result<RowsPrinter> print_rows = printer_for(arguments);
  if (!print_rows) {
    return fail(Exit::kUsage, print_rows.error().message);
  }
  const std::string& sql = arguments.values(kSqlPositional).front();
  const bool reads_open = to_lower(sql).find("_live") != std::string::npos;
  Result<report::Archive> archive = open_archive(arguments, {.open = reads_open});
  if (!archive) {
    return fail(Exit::kFailure, archive.error().message);
  }
  const Status done = (*print_rows)(archive->reader(), sql);
  return done ? Exit::kSuccess : fail(Exit::kFailure, printable(done.error().message, 1000));
}

}  // namespace

Command query_command() {
  return {.name = "query",
          .summary = "Run SQL over the history tables and alarm_log; NAME_live adds open windows",
          .examples = {{"See the last hour of the table `temps`",
                        "weir query \"SELECT * FROM temps WHERE _time > unixepoch() - 3600\""},
                       {"Add up the energy so far, with the hour under way",
                        "weir query \"SELECT meter, sum(kwh) FROM hourly_live GROUP BY meter\""}},
          .options = {kStateDirOption, kRowFormatOption, kJsonOption},
          .positionals = {kSqlPositional},
          .run = run_query};
}

}  // namespace weir::cli
