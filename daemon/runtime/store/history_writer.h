// Writes the history file. It has a write-ahead log, so readers and the writer never wait for each
// other. One thread uses it.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/history_table.h"

namespace weir::store {

class HistoryWriter {
 public:
  // The journal and the snapshots share the disk, and matter more.
  static constexpr std::uint64_t kSpareBytes = std::uint64_t{32} << 20;

  HistoryWriter(FileSystem& files, std::string folder, std::vector<HistoryRules> rules);

  // Both do all or nothing, durably. After a failure the next call opens the file afresh; one that
  // is damaged has then been set aside.
  Status write(std::span<const HistoryRow> rows);
  // Removes some of the rows that are past their `keep`, and says whether more may be left.
  Result<bool> prune(Time now);

 private:
  void begin();
  Status commit();
  std::string set_aside();
  HistoryTable& table_of(std::string_view name);

  FileSystem& files_;
  std::string folder_;
  std::string path_;
  std::vector<HistoryRules> rules_;
  std::optional<Database> database_;
  std::map<std::string, HistoryTable> tables_;  // Within one transaction, by lower-case name.
};

}  // namespace weir::store
