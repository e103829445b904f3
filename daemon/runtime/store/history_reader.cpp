#include "store/history_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/text.h"

namespace weir::store {
namespace {

bool lists_column(std::span<const std::string> columns, std::string_view name) {
  return std::ranges::any_of(
      columns, [&](const std::string& each) { return equal_ignoring_case(each, name); });
}

std::string select_from(const HistoryTable& table, std::span<const std::string> columns,
                        std::string_view more = "") {
  std::string sql = "SELECT _time";
  for (const std::string& column : columns) {
    const bool has_it = column == "_extra" || lists_column(table.fields(), column);
    sql += fmt::format(", {}{}", has_it ? "" : "NULL AS ", quote_name(column));
  }
  return fmt::format("{}{} FROM {}", sql, more, table.path());
}

// This makes two names that differ only in case get the same columns in every layer.
void copy_columns(const HistoryTable& from, HistoryTable& to) {
  for (const std::string& field : from.fields()) {
    to.add_field(field);
  }
}

}  // namespace

HistoryReader::Layers::Layers(Database& database, std::string_view table)
    : rules{std::string(table)},
      stored(database, "main", table),
      queued(database, "temp", rules.table + " queued"),
      open(database, "temp", rules.table + " open"),
      replaced("temp." + quote_name(rules.table + " replaced")) {
  queued.create();
  open.create();
  copy_columns(stored, queued);
  database.execute("CREATE TABLE " + replaced + " (id INTEGER PRIMARY KEY)");
}

HistoryReader::HistoryReader(FileSystem& files, const std::string& path)
    : database_(files, path, Database::Mode::kRead) {
  database_.execute("PRAGMA temp_store = MEMORY; BEGIN");
  std::vector<std::string> names;
  Statement tables(database_,
                   "SELECT name FROM main.sqlite_master AS t WHERE type = 'table' AND EXISTS "
                   "(SELECT 1 FROM pragma_table_info(t.name) AS c WHERE c.name = '_series')");
  while (tables.step()) {
    names.emplace_back(tables.bytes(0));
  }
  for (const std::string& name : names) {
    layers_of(name);
  }
}

Result<std::unique_ptr<HistoryReader>> HistoryReader::open(FileSystem& files,
                                                           const std::string& folder) {
  const std::string path = fmt::format("{}/{}", folder, kHistoryFile);
  std::error_code failure;
  const bool is_missing = !std::filesystem::exists(path, failure) && !failure;
  std::unique_ptr<HistoryReader> reader(new HistoryReader(files, is_missing ? ":memory:" : path));
  if (!reader->database_.ok()) {
    return reader->database_.status().error();
  }
  return reader;
}

HistoryReader::Layers& HistoryReader::layers_of(std::string_view table) {
  const auto found = std::ranges::find_if(
      tables_, [&](const Layers& each) { return equal_ignoring_case(each.rules.table, table); });
  return found != tables_.end() ? *found : tables_.emplace_back(database_, table);
}

void HistoryReader::expect(const HistoryRules& rules, std::span<const Value> fields) {
  Layers& layers = layers_of(rules.table);
  layers.rules = rules;
  for (const Value field : fields) {
    layers.queued.add_field(field.is(Type::kText) ? field.as_text() : "");
  }
}

// The daemon answered before the file was opened, so it may have stored the row since.
void HistoryReader::add_queued(const HistoryRow& row) {
  Layers& layers = layers_of(row.table);
  if (row.revision) {
    layers.queued.with_replaced(row, layers.rules, "DELETE FROM");
  }
  if (layers.stored.exists() && layers.stored.holds(row)) {
    return;
  }
  if (row.revision && layers.stored.exists()) {
    layers.stored.with_replaced(
        row, layers.rules, "INSERT OR IGNORE INTO " + layers.replaced + " SELECT _rowid_ FROM");
  }
  layers.queued.insert(row);
}

void HistoryReader::add_open(const HistoryRow& row) {
  Layers& layers = layers_of(row.table);
  if (!layers.queued.holds_window(row) &&
      !(layers.stored.exists() && layers.stored.holds_window(row))) {
    if (layers.open.fields().empty()) {
      copy_columns(layers.queued, layers.open);
    }
    layers.open.insert(row);
  }
}

// A temporary view hides the stored table of its name.
void HistoryReader::create_views(const Layers& layers) {
  std::vector<std::string> columns;
  for (const HistoryTable* table : {&layers.stored, &layers.queued, &layers.open}) {
    for (const std::string& field : table->fields()) {
      if (!lists_column(columns, field)) {
        columns.push_back(field);
      }
    }
  }
  columns.emplace_back("_extra");
  std::string closed = select_from(layers.queued, columns);
  if (layers.stored.exists()) {
    closed = fmt::format("{} WHERE _rowid_ NOT IN {} UNION ALL {}",
                         select_from(layers.stored, columns), layers.replaced, closed);
  }
  database_.execute(fmt::format(
      "CREATE TEMP VIEW {0} AS {1}; CREATE TEMP VIEW {2} AS SELECT *, 0 AS _open FROM temp.{0} "
      "UNION ALL {3}",
      quote_name(layers.rules.table), closed, quote_name(layers.rules.table + "_live"),
      select_from(layers.open, columns, ", 1")));
}

Status HistoryReader::query(const std::string& sql,
                            const std::function<bool(std::span<const Member>)>& take) {
  std::vector<std::string_view> names;
  for (const Layers& layers : tables_) {
    create_views(layers);
    names.push_back(layers.rules.table);
  }
  if (!database_.ok()) {
    return database_.status();
  }
  Status done = database_.read(sql, take);
  if (!done && done.error().message.starts_with("no such table")) {
    return Error{fmt::format("{}; {}{}", done.error().message,
                             names.empty() ? "no pipeline has a `table` output" : "there are: ",
                             fmt::join(names, ", "))};
  }
  return done;
}

}  // namespace weir::store
