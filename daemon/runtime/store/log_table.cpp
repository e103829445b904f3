#include "store/log_table.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "base/json_writer.h"
#include "store/history_table.h"

namespace weir::store {
namespace {

// What an entry takes beyond its JSON: its numbers, its place in the index, and unused room.
constexpr std::int64_t kLogEntryOverhead = 80;

Value id_value(const LogEntry& entry) {
  return Value::integer(static_cast<std::int64_t>(entry.id));
}

LogEntry full_log_entry(Time now, Time begins) {
  LogEntry entry{.time = std::clamp(now, kFirstTime, kLastTime)};
  JsonWriter json(entry.json);
  json.begin_object();
  json.key("at").time(entry.time);
  json.key("event").text("log_full");
  json.key("until").time(std::clamp(begins, kFirstTime, kLastTime));
  json.key("message").text("the entries until then were removed early, to make room");
  json.end_object();
  entry.id = stable_hash(entry.json);
  return entry;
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

// An entry never goes before an earlier one, so one that an unset clock dated 1970 is kept as long
// as those around it.
std::uint64_t LogTable::trim(Time time, std::int64_t most_bytes) {
  constexpr std::int64_t kSharesOfSize = 128;  // One goes at a time, in a short transaction.
  const std::int64_t share = most_bytes / kSharesOfSize;
  const auto of_first = [&](std::string_view column, const std::string& condition) {
    return database_.integer(fmt::format("SELECT {} FROM {}._log WHERE {} ORDER BY place LIMIT 1",
                                         column, schema_, condition));
  };
  const auto remove_before = [&](std::int64_t place) {
    database_.execute(fmt::format("DELETE FROM {}._log WHERE place < {}", schema_, place));
  };
  const std::int64_t end = size() + 1;
  const std::int64_t oldest = of_first("place", "1").value_or(end);
  const std::int64_t first_kept =
      of_first("place", fmt::format("+time >= {} OR place > {}", time, oldest + share))
          .value_or(end);
  remove_before(first_kept);
  if (end - first_kept <= most_bytes) {
    return 0;
  }
  const std::int64_t cut = end - most_bytes + share;
  const std::int64_t early =
      database_
          .integer(fmt::format("SELECT count(*) FROM {}._log WHERE place < {} AND +time >= {}",
                               schema_, cut, time))
          .value_or(0);
  remove_before(cut);
  const std::optional<Time> begins = of_first("time", "1");
  const std::optional<Time> now = of_first("time", fmt::format("place = {}", end - 1));
  if (begins && now && *begins >= time) {
    const LogEntry entry = full_log_entry(*now, *begins);
    append({&entry, 1});
  }
  return static_cast<std::uint64_t>(early);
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
