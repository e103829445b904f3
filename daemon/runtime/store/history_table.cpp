#include "store/history_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"

namespace weir::store {
namespace {

// A table's first columns, and then names that queries need for themselves.
constexpr auto kOwnColumns =
    std::to_array<std::string_view>({"_time", "_id", "_series", "_extra", "_open", "_rowid_"});
constexpr int kStoredOwnColumns = 4;

bool has_name_like(const auto& names, std::string_view name) {
  return std::ranges::any_of(
      names, [&](std::string_view each) { return equal_ignoring_case(each, name); });
}

Value seconds_of(Time time) { return Value::real(to_seconds(time)); }

Value id_of(const HistoryRow& row) {
  return Value::integer(static_cast<std::int64_t>(stable_hash(row.id)));
}

Value series_of(const HistoryRow& row) {
  const Fingerprint series =
      Fingerprint().with(row.series).with(to_text(row.fields.member("window")));
  return Value::integer(static_cast<std::int64_t>(series.bits()));
}

}  // namespace

std::string readable_history(FileSystem& files, const std::string& folder) {
  const Result<std::vector<FileInfo>> listed = files.list(folder);
  const bool is_missing = listed && std::ranges::count(*listed, kHistoryFile, &FileInfo::name) == 0;
  return is_missing ? ":memory:" : fmt::format("{}/{}", folder, kHistoryFile);
}

std::string quote_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char letter : name) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

HistoryTable::HistoryTable(Database& database, std::string_view schema, std::string_view name)
    : database_(database),
      path_(fmt::format("{}.{}", schema, quote_name(name))),
      index_(fmt::format("{}.{} ON {}", schema, quote_name(fmt::format("{} by time", name)),
                         quote_name(name))) {
  Statement columns(database, fmt::format("PRAGMA {}.table_info({})", schema, quote_name(name)));
  while (columns.step()) {
    const std::string_view column = columns.bytes(1);
    exists_ = exists_ || column == "_series";
    if (!has_name_like(kOwnColumns, column)) {
      fields_.emplace_back(column);
    }
  }
}

// The index starts with the time, so that a batch touches few of its pages.
void HistoryTable::create() {
  if (!exists_) {
    database_.execute(fmt::format(
        "CREATE TABLE {} (_time NUMERIC NOT NULL, _id INTEGER NOT NULL, _series INTEGER NOT NULL, "
        "_extra TEXT); CREATE UNIQUE INDEX {} (_time, _series, _id)",
        path_, index_));
    exists_ = true;
  }
}

// A column has no type, so each value keeps its own.
bool HistoryTable::add_field(std::string_view name) {
  constexpr std::size_t kLongestName = 128;
  if (std::ranges::find(fields_, name) != fields_.end()) {
    return true;
  }
  if (fields_.size() >= kMostFields || name.empty() || name.size() > kLongestName ||
      printable(name) != name || has_name_like(kOwnColumns, name) || has_name_like(fields_, name)) {
    return false;
  }
  insertion_.reset();
  database_.execute(fmt::format("ALTER TABLE {} ADD COLUMN {}", path_, quote_name(name)));
  fields_.emplace_back(name);
  return true;
}

void HistoryTable::insert(const HistoryRow& row) {
  std::vector<Member> extra;
  for (const Member& field : row.fields.as_map()) {
    if (!add_field(field.name)) {
      extra.push_back(field);
    }
  }
  if (!insertion_) {
    std::string names = "_time, _id, _series, _extra";
    std::string marks = "?, ?, ?, ?";
    for (const std::string& field : fields_) {
      names += ", " + quote_name(field);
      marks += ", ?";
    }
    insertion_.emplace(
        database_, fmt::format("INSERT OR IGNORE INTO {} ({}) VALUES ({})", path_, names, marks));
  }
  insertion_->with(seconds_of(row.time), id_of(row), series_of(row),
                   extra.empty() ? Value() : Value::map(extra));
  int index = kStoredOwnColumns;
  for (const std::string& field : fields_) {
    insertion_->bind(++index, row.fields.member(field));
  }
  insertion_->step();
}

bool HistoryTable::holds(const HistoryRow& row) {
  return Statement(database_,
                   "SELECT 1 FROM " + path_ + " WHERE _time = ? AND _series = ? AND _id = ?")
      .with(seconds_of(row.time), series_of(row), id_of(row))
      .step();
}

bool HistoryTable::holds_window(const HistoryRow& row) {
  return Statement(database_, "SELECT 1 FROM " + path_ + " WHERE _time = ? AND _series = ?")
      .with(seconds_of(row.time), series_of(row))
      .step();
}

// A result's time is its window's end. A session that has grown holds those that it replaces.
void HistoryTable::with_replaced(const HistoryRow& revision, const HistoryRules& rules,
                                 std::string_view action) {
  const auto start = read_time(revision.fields.member("window_start"));
  const bool spans = rules.windows_grow && start && has_name_like(fields_, "window_start");
  Statement statement(
      database_,
      fmt::format("{} {} WHERE _series = ?1 AND {}", action, path_,
                  spans ? "_time BETWEEN ?3 AND ?2 AND julianday(window_start) >= julianday(?4)"
                        : "_time = ?2"));
  statement.with(series_of(revision), seconds_of(revision.time));
  if (spans) {
    statement.bind(3, seconds_of(start->time));
    statement.bind(4, Value::time(start->time));
  }
  statement.step();
}

std::optional<Time> HistoryTable::newest_time() {
  const auto seconds = database_.integer("SELECT CAST(max(_time) AS INTEGER) FROM " + path_);
  if (!seconds) {
    return std::nullopt;
  }
  return std::clamp(*seconds, kFirstTime / kSecond, kLastTime / kSecond) * kSecond;
}

std::int64_t HistoryTable::remove_before(Time time, std::int64_t limit) {
  Statement(database_, fmt::format("DELETE FROM {0} WHERE _rowid_ IN "
                                   "(SELECT _rowid_ FROM {0} WHERE _time < ? LIMIT ?)",
                                   path_))
      .with(seconds_of(time), Value::integer(limit))
      .step();
  return database_.integer("SELECT changes()").value_or(0);
}

}  // namespace weir::store
