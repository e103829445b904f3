#include "store/history_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace weir::store {
namespace {

// Returns the table's rules, or the defaults.
HistoryRules rules_of(std::string_view table, std::span<const HistoryRules> all) {
  const auto found = std::ranges::find_if(
      all, [&](const HistoryRules& each) { return equal_ignoring_case(each.table, table); });
  return found == all.end() ? HistoryRules{std::string(table)} : *found;
}

}  // namespace

HistoryWriter::HistoryWriter(FileSystem& files, std::string folder, std::vector<HistoryRules> rules)
    : files_(files),
      folder_(std::move(folder)),
      path_(fmt::format("{}/{}", folder_, kHistoryFile)),
      rules_(std::move(rules)) {}

void HistoryWriter::begin() {
  if (!database_) {
    database_.emplace(files_, path_, Database::Mode::kWrite);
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
  const bool damaged = database_->damaged();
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
  return "; it is set aside as " + name;
}

Status HistoryWriter::write(std::span<const HistoryRow> rows) {
  if (files_.free_bytes(folder_).value_or(kSpareBytes) < kSpareBytes) {
    return Error{fmt::format("less than {} MiB are free in {}", kSpareBytes >> 20, folder_)};
  }
  begin();
  for (const HistoryRow& row : rows) {
    HistoryTable& table = table_of(row.table);
    if (row.revision) {
      table.with_replaced(row, rules_of(row.table, rules_), "DELETE FROM");
    }
    table.insert(row);
  }
  return commit();
}

Result<bool> HistoryWriter::prune(Time now) {
  constexpr std::int64_t kMostAtOnce = 20'000;  // Keeps the log small.
  bool more = false;
  begin();
  for (const HistoryRules& rules : rules_) {
    HistoryTable& table = table_of(rules.table);
    if (rules.keep != kNever && table.remove_before(now - rules.keep, kMostAtOnce) == kMostAtOnce) {
      more = true;
    }
  }
  const Status committed = commit();
  return committed ? Result<bool>(more) : committed.error();
}

}  // namespace weir::store
