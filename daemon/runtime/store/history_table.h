// One table of history rows, which gains a column for each new field. The manual has its
// layout. Failures are the database's to remember.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/value.h"
#include "store/sqlite.h"

namespace weir::store {

inline constexpr std::string_view kHistoryFile = "history.db";

struct HistoryRow {
  std::string_view table;
  std::string_view id;      // The same whenever this row is delivered.
  std::string_view series;  // The pipeline and the key.
  Time time = 0;
  bool revision = false;
  Value fields;  // A map.
};

struct HistoryRules {
  std::string table;
  Duration keep = kNever;
  // Whether a revised window may have grown, and so replaces results that ended earlier.
  bool windows_grow = false;

  bool operator==(const HistoryRules&) const = default;
};

// The path of the folder's file; or, if it has none, that of an empty database.
std::string readable_history(FileSystem& files, const std::string& folder);

std::string quote_name(std::string_view name);

class HistoryTable {
 public:
  // Further fields go into the column `_extra`.
  static constexpr std::size_t kMostFields = 250;

  // It need not exist.
  HistoryTable(Database& database, std::string_view schema, std::string_view name);

  bool exists() const { return exists_; }
  void create();
  // Quoted, and with its schema.
  const std::string& path() const { return path_; }
  // The columns other than Weir's own.
  const std::vector<std::string>& fields() const { return fields_; }
  // Says whether the field has a column now.
  bool add_field(std::string_view name);

  // Does nothing if the row is there.
  void insert(const HistoryRow& row);
  bool holds(const HistoryRow& row);
  // Whether it has a result of the same window.
  bool holds_window(const HistoryRow& row);
  // Runs `action`, which ends in `FROM`, on the results that a revision replaces.
  void with_replaced(const HistoryRow& revision, const HistoryRules& rules,
                     std::string_view action);
  std::optional<Time> newest_time();
  // Says how many rows it removed.
  std::int64_t remove_before(Time time, std::int64_t limit);

 private:
  Database& database_;
  std::string path_;
  std::string index_;  // What follows CREATE INDEX.
  bool exists_ = false;
  std::vector<std::string> fields_;
  std::optional<Statement> insertion_;  // For the columns as they are.
};

}  // namespace weir::store
