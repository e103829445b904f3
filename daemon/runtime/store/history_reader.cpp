#include "store/history_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>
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

Database& begin_reading(Database& database) {
  database.execute("PRAGMA temp_store = MEMORY; BEGIN");
  return database;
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
    : database_(files, path, Database::Mode::kRead),
      stored_log_(begin_reading(database_)),
      waiting_log_(database_, "temp") {
  waiting_log_.create();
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
  std::unique_ptr<HistoryReader> reader(new HistoryReader(files, readable_history(files, folder)));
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

void HistoryReader::add_waiting(const LogEntry& entry) {
  if (!stored_log_.holds(entry)) {
    waiting_log_.append({&entry, 1});
  }
}

Status HistoryReader::read_log(const std::function<bool(const LogEntry&)>& take) {
  bool wants_more = true;
  for (LogTable* table : {&stored_log_, &waiting_log_}) {
    if (wants_more) {
      table->read(LogTable::Order::kOldestFirst,
                  [&](const LogEntry& entry) { return wants_more = take(entry); });
    }
  }
  return database_.status();
}

std::vector<std::string> HistoryReader::table_names() const {
  std::vector<std::string> names;
  for (const Layers& layers : tables_) {
    names.push_back(layers.rules.table);
  }
  return names;
}

std::vector<std::string> HistoryReader::fields_of(std::string_view table) {
  const Layers& layers = layers_of(table);
  std::vector<std::string> fields;
  for (const HistoryTable* layer : {&layers.stored, &layers.queued, &layers.open}) {
    for (const std::string& field : layer->fields()) {
      if (!lists_column(fields, field)) {
        fields.push_back(field);
      }
    }
  }
  return fields;
}

// A user's table keeps its name, and the log then goes by another.
void HistoryReader::create_log_view() {
  constexpr auto kFields = std::to_array<std::string_view>(
      {"event", "pipeline", "alert", "key", "severity", "alert_id", "since", "until", "seconds",
       "reason", "message", "contact", "old", "new", "by", "why"});
  std::string columns = "time / 1e6 AS _time";
  for (const std::string_view field : kFields) {
    columns += fmt::format(R"(, json_extract(entry, '$.{0}') AS "{0}")", field);
  }
  database_.execute(fmt::format(
      "CREATE TEMP VIEW {}alarm_log AS SELECT {}, entry FROM ({}SELECT * FROM temp._log)",
      lists_column(table_names(), "alarm_log") ? "_" : "", columns,
      stored_log_.exists() ? "SELECT * FROM main._log UNION ALL " : ""));
}

// A temporary view hides the stored table of its name.
void HistoryReader::create_views(const Layers& layers) {
  std::vector<std::string> columns = fields_of(layers.rules.table);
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
  if (!std::exchange(has_views_, true)) {
    for (const Layers& layers : tables_) {
      create_views(layers);
    }
    create_log_view();
  }
  if (!database_.ok()) {
    return database_.status();
  }
  Status done = database_.read(sql, take);
  if (!done && done.error().message.starts_with("no such table")) {
    const std::vector<std::string> names = table_names();
    return Error{done.error().message +
                 (names.empty()
                      ? "; no pipeline has a `table` output, so there is only alarm_log"
                      : fmt::format("; there are: {}, and alarm_log", fmt::join(names, ", ")))};
  }
  return done;
}

}  // namespace weir::store
