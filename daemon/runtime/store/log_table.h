// The alarm log as the history file stores it: the table `_log`, with a JSON object for each entry.
// The manual has its layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/sqlite.h"

namespace weir::store {

struct LogEntry {
  std::uint64_t id = 0;  // The same whenever, and on whichever node, the entry is made.
  Time time = 0;         // By the wall clock.
  std::string json;      // An object whose first members are `at` and `event`.

  std::string_view event() const;
};

// Failures are the database's to remember.
class LogTable {
 public:
  static constexpr Duration kKeep = 400 * kDay;
  static constexpr std::int64_t kMostBytes = std::int64_t{128} << 20;

  enum class Order : std::uint8_t { kOldestFirst, kNewestFirst };

  // It need not exist.
  explicit LogTable(Database& database, std::string_view schema = "main");

  bool exists() const { return exists_; }
  void create();

  // Passes over those that it has.
  void append(std::span<const LogEntry> entries);
  bool holds(const LogEntry& entry);
  // Removes some of the entries from before `time`, and the oldest of those beyond `most_bytes`.
  // Says how many went for want of room, before their time.
  std::uint64_t trim(Time time, std::int64_t most_bytes = kMostBytes);

  // In the order in which they were appended, for as long as `take` returns true.
  void read(Order order, const std::function<bool(const LogEntry&)>& take);

 private:
  std::int64_t size();

  Database& database_;
  std::string schema_;
  bool exists_ = false;
};

// The last entries that are `wanted`, oldest first, of the folder's file and then of `waiting`.
// Take `waiting` first, so that an entry on its way to the file is in at least one of the two.
Result<std::vector<LogEntry>> read_latest_entries(
    FileSystem& files, const std::string& folder, std::span<const LogEntry> waiting,
    std::size_t count, const std::function<bool(const LogEntry&)>& wanted);

}  // namespace weir::store
