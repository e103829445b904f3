// Writes the history file. It has a write-ahead log, so readers and the writer never wait for each
// other. One thread uses it. The tables and the alarm log each have a writer, and take turns.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/history_table.h"
#include "store/log_table.h"

namespace weir::store {

// In the error that says so.
inline constexpr std::string_view kSetAsideAs = "; it is set aside as ";

class HistoryWriter {
 public:
  // The journal and the snapshots share the disk, and matter more.
  static constexpr std::uint64_t kSpareBytes = std::uint64_t{32} << 20;

  // `monotonic` is the present, on the clock of the `steady` in later calls.
  HistoryWriter(FileSystem& files, std::string folder, std::vector<HistoryRules> rules,
                Time monotonic);

  // Each does all or nothing, durably. After a failure the next call opens the file afresh; one
  // that is damaged has then been set aside.
  Status write(std::span<const HistoryRow> rows);
  // Removes some of the rows that are past their `keep`, and says whether more may be left.
  Result<bool> prune(Stamp now);
  // Also trims the alarm log, and says how many entries that has removed early. It hardly waits for
  // another writer, so that its thread is not held up.
  Result<std::uint64_t> write_log(std::span<const LogEntry> entries, Stamp now);

  // Frees its memory until the next call.
  void close() { database_.reset(); }

 private:
  Status check_room();
  void begin(Duration patience);
  Status commit();
  std::string set_aside();
  HistoryTable& table_of(std::string_view name);

  FileSystem& files_;
  std::string folder_;
  std::string path_;
  std::vector<HistoryRules> rules_;
  Time clock_advanced_at_;
  std::optional<Database> database_;
  std::map<std::string, HistoryTable> tables_;  // Within one transaction, by lower-case name.
};

}  // namespace weir::store
