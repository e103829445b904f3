#include "store/log_table.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>

#include "store/history_table.h"

namespace weir::store {
namespace {

// What an entry takes beyond its JSON: its numbers, its place in the index, and unused room.
constexpr std::int64_t kLogEntryOverhead = 80;

Value id_value(const LogEntry& entry) {
  return Value::integer(static_cast<std::int64_t>(entry.id));
}

}  // namespace

std::string_view LogEntry::event() const {
  constexpr std::string_view kOpening = R"("event":")";
  const std::size_t found = json.find(kOpening);
  if (found == std::string::npos) {
    return {};
  }
  const std::string_view rest = std::string_view(json).substr(found + kOpening.size());
  return rest.substr(0, rest.find('"'));
}

LogTable::LogTable(Database& database, std::string_view schema)
    : database_(database),
      schema_(schema),
      exists_(Statement(database, fmt::format("PRAGMA {}.table_info(_log)", schema)).step()) {}

// `place` counts the bytes of all entries so far, so it gives both their order and their size.
void LogTable::create() {
  if (!exists_) {
    database_.execute(
        fmt::format("CREATE TABLE {0}._log (place INTEGER PRIMARY KEY, time INTEGER NOT NULL, "
                    "id INTEGER NOT NULL, entry TEXT NOT NULL); "
                    "CREATE UNIQUE INDEX {0}.\"_log by time\" ON _log (time, id)",
                    schema_));
    exists_ = true;
  }
}

std::int64_t LogTable::size() {
  return database_.integer(fmt::format("SELECT max(place) FROM {}._log", schema_)).value_or(0);
}

void LogTable::append(std::span<const LogEntry> entries) {
  Statement insertion(database_,
                      fmt::format("INSERT OR IGNORE INTO {0}._log "
                                  "SELECT coalesce(max(place), 0) + ?, ?, ?, ? FROM {0}._log",
                                  schema_));
  for (const LogEntry& entry : entries) {
    insertion
        .with(Value::integer(std::ssize(entry.json) + kLogEntryOverhead),
              Value::integer(entry.time), id_value(entry), Value::text(entry.json))
        .step();
  }
}

bool LogTable::holds(const LogEntry& entry) {
  return exists_ &&
         Statement(database_,
                   fmt::format("SELECT 1 FROM {}._log WHERE time = ? AND id = ?", schema_))
             .with(Value::integer(entry.time), id_value(entry))
             .step();
}

void LogTable::trim(Time time, std::int64_t most_bytes) {
  constexpr std::int64_t kMostAtOnce = 2000;  // Keeps the transaction short.
  Statement(database_, fmt::format("DELETE FROM {}._log WHERE place <= ?", schema_))
      .with(Value::integer(size() - most_bytes))
      .step();
  Statement(database_, fmt::format("DELETE FROM {0}._log WHERE place IN "
                                   "(SELECT place FROM {0}._log WHERE time < ? LIMIT ?)",
                                   schema_))
      .with(Value::integer(time), Value::integer(kMostAtOnce))
      .step();
}

void LogTable::read(Order order, const std::function<bool(const LogEntry&)>& take) {
  if (!exists_) {
    return;
  }
  Statement rows(database_, fmt::format("SELECT id, time, entry FROM {}._log ORDER BY place {}",
                                        schema_, order == Order::kNewestFirst ? "DESC" : "ASC"));
  LogEntry entry;
  for (bool wants_more = true; wants_more && rows.step();) {
    entry.id = static_cast<std::uint64_t>(rows.integer(0).value_or(0));
    entry.time = std::clamp(rows.integer(1).value_or(0), kFirstTime, kLastTime);
    entry.json = rows.bytes(2);
    wants_more = take(entry);
  }
}

Result<std::vector<LogEntry>> read_latest_entries(
    FileSystem& files, const std::string& folder, std::span<const LogEntry> waiting,
    std::size_t count, const std::function<bool(const LogEntry&)>& wanted) {
  Database database(files, readable_history(files, folder), Database::Mode::kRead);
  database.execute("BEGIN");
  LogTable table(database);
  std::vector<LogEntry> latest;
  absl::flat_hash_set<std::uint64_t> ids;
  const auto take = [&](const LogEntry& entry) {
    if (wanted(entry) && ids.insert(entry.id).second) {
      latest.push_back(entry);
    }
    return latest.size() < count;
  };
  for (auto entry = waiting.rbegin(); entry != waiting.rend() && latest.size() < count; ++entry) {
    if (!table.holds(*entry)) {
      take(*entry);
    }
  }
  if (latest.size() < count) {
    table.read(LogTable::Order::kNewestFirst, take);
  }
  if (!database.ok()) {
    return database.status().error();
  }
  std::ranges::reverse(latest);
  return latest;
}

}  // namespace weir::store
