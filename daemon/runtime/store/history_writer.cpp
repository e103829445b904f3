#include "store/history_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "store/retention_clock.h"

namespace weir::store {
namespace {

constexpr Duration kWaitForTables = 2 * kSecond;
constexpr Duration kWaitForLog = 50 * kMillisecond;

// Returns the table's rules, or the defaults.
HistoryRules rules_of(std::string_view table, std::span<const HistoryRules> all) {
  const auto found = std::ranges::find_if(
      all, [&](const HistoryRules& each) { return equal_ignoring_case(each.table, table); });
  return found == all.end() ? HistoryRules{std::string(table)} : *found;
}

}  // namespace

HistoryWriter::HistoryWriter(FileSystem& files, std::string folder, std::vector<HistoryRules> rules,
                             Time monotonic)
    : files_(files),
      folder_(std::move(folder)),
      path_(fmt::format("{}/{}", folder_, kHistoryFile)),
      rules_(std::move(rules)),
      clock_advanced_at_(monotonic) {}

Status HistoryWriter::check_room() {
  if (files_.free_bytes(folder_).value_or(kSpareBytes) < kSpareBytes) {
    return Error{fmt::format("less than {} MiB are free in {}", kSpareBytes >> 20, folder_)};
  }
  return {};
}

// The other writer may have set the file aside.
void HistoryWriter::begin(Duration patience) {
  if (!database_ || database_->has_moved()) {
    database_.emplace(files_, path_, Database::Mode::kWrite, patience);
    database_->use_write_ahead_log();
  }
  database_->execute("BEGIN IMMEDIATE");
}

// Somebody may have changed a table since the last transaction, so each is looked at anew.
HistoryTable& HistoryWriter::table_of(std::string_view name) {
  HistoryTable& table = tables_.try_emplace(to_lower(name), *database_, "main", name).first->second;
  table.create();
  return table;
}

Status HistoryWriter::commit() {
  tables_.clear();
  database_->execute("COMMIT");
  if (database_->ok()) {
    return {};
  }
  const std::string cause = database_->status().error().message;
  const bool damaged = database_->damaged() && !database_->has_moved();
  database_.reset();
  return Error{damaged ? cause + set_aside() : cause};
}

std::string HistoryWriter::set_aside() {
  const Result<std::vector<FileInfo>> listed = files_.list(folder_);
  std::string name;
  for (int number = 1; listed; ++number) {
    name = fmt::format("{}.damaged-{}", kHistoryFile, number);
    if (std::ranges::count(*listed, name, &FileInfo::name) == 0) {
      break;
    }
  }
  const std::string aside = folder_ + "/" + name;
  if (!listed || !files_.rename(path_, aside)) {
    return "";
  }
  // Where these are missing, there is nothing to do.
  static_cast<void>(files_.rename(path_ + "-wal", aside + "-wal"));
  static_cast<void>(files_.remove(path_ + "-shm"));
  return std::string(kSetAsideAs) + name;
}

Status HistoryWriter::write(std::span<const HistoryRow> rows) {
  if (Status room = check_room(); !room) {
    return room;
  }
  begin(kWaitForTables);
  for (const HistoryRow& row : rows) {
    HistoryTable& table = table_of(row.table);
    if (row.revision) {
      table.with_replaced(row, rules_of(row.table, rules_), "DELETE FROM");
    }
    table.insert(row);
  }
  return commit();
}

Result<bool> HistoryWriter::prune(Stamp now) {
  constexpr std::int64_t kMostAtOnce = 20'000;  // Keeps the log small.
  begin(kWaitForTables);
  RetentionClock clock(*database_, "tables");
  clock.advance(now.wall, now.steady - clock_advanced_at_, [&] {
    std::optional<Time> newest;
    for (const HistoryRules& rules : rules_) {
      newest = std::max(newest, table_of(rules.table).newest_time());
    }
    return newest;
  });
  bool more = false;
  for (const HistoryRules& rules : rules_) {
    HistoryTable& table = table_of(rules.table);
    if (rules.keep != kNever &&
        table.remove_before(clock.cutoff(rules.keep), kMostAtOnce) == kMostAtOnce) {
      more = true;
    }
  }
  if (const Status committed = commit(); !committed) {
    return committed.error();
  }
  clock_advanced_at_ = now.steady;
  return more;
}

Result<std::uint64_t> HistoryWriter::write_log(std::span<const LogEntry> entries, Stamp now) {
  if (const Status room = check_room(); !room) {
    return room.error();
  }
  begin(kWaitForLog);
  LogTable table(*database_);
  table.create();
  RetentionClock clock(*database_, "log");
  // The first entries may be from before a start with a wrong clock, as after an upgrade.
  clock.advance(now.wall, now.steady - clock_advanced_at_, [&] {
    return entries.empty() ? std::nullopt : std::optional(entries.front().time);
  });
  table.append(entries);
  const std::uint64_t removed_early = table.trim(clock.cutoff(LogTable::kKeep));
  if (const Status committed = commit(); !committed) {
    return committed.error();
  }
  clock_advanced_at_ = now.steady;
  return removed_early;
}

}  // namespace weir::store
