// Answers SQL over the history file, and never writes to it. Rows that only the daemon has yet are
// laid over the file in memory: for each table NAME, a view NAME has the stored and the queued
// rows, and NAME_live also the windows that are still open. The view `alarm_log` has the stored and
// the waiting entries of the alarm log.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/history_table.h"
#include "store/log_table.h"

namespace weir::store {

class HistoryReader {
 public:
  // A missing file counts as an empty one. What the file holds now is all that it will show.
  static Result<std::unique_ptr<HistoryReader>> open(FileSystem& files, const std::string& folder);

  bool is_empty() const { return tables_.empty() && !stored_log_.exists(); }
  std::vector<std::string> table_names() const;

  // For a table that may have no rows yet. These three come in this order.
  void expect(const HistoryRules& rules, std::span<const Value> fields);
  void add_queued(const HistoryRow& row);
  void add_open(const HistoryRow& row);
  void add_waiting(const LogEntry& entry);

  // The rest comes after those. This gives the entries oldest first, until `take` returns false.
  Status read_log(const std::function<bool(const LogEntry&)>& take);
  // The columns of a table's view, but for Weir's own.
  std::vector<std::string> fields_of(std::string_view table);
  // Runs one statement that only reads. `take` gets each row until it returns false.
  Status query(const std::string& sql, const std::function<bool(std::span<const Member>)>& take);

 private:
  struct Layers {
    Layers(Database& database, std::string_view table);

    HistoryRules rules;
    HistoryTable stored;
    HistoryTable queued;
    HistoryTable open;
    std::string replaced;  // A table of the stored rows that queued ones replace.
  };

  HistoryReader(FileSystem& files, const std::string& path);

  Layers& layers_of(std::string_view table);
  void create_views(const Layers& layers);
  void create_log_view();

  Database database_;
  std::list<Layers> tables_;
  LogTable stored_log_;
  LogTable waiting_log_;
  bool has_views_ = false;
};

}  // namespace weir::store
