// Reads the rows of a history table that concern a period, in one pass and in no set order.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "report/archive.h"

namespace weir::report {

struct ScannedRow {
  const Key& key;
  // The bounds of its window. A row of no window, or of one of unknown length, has both the same.
  Time start = 0;
  Time end = 0;
  // Where it is filed and charted. A window's time is its end, which for a daily one is the next
  // day, so this is its middle.
  Time middle = 0;
  std::span<const Value> cells;  // One for each of `columns`.
};

class TableScan {
 public:
  TableScan(Archive& archive, const TableSubject& table);

  // Those that hold readings: not the key's fields, and not the window's bounds.
  const std::vector<std::string>& columns() const { return columns_; }

  // A window counts if any part of it lies between the two times. It stops when `take` says false.
  Status read(Time since, Time until, const std::function<bool(const ScannedRow&)>& take);
  // The keys that have a row from before that time.
  Result<std::vector<Key>> keys_before(Time time);

 private:
  Archive& archive_;
  const TableSubject& table_;
  std::vector<std::string> columns_;
  std::string key_sql_;  // Each column after a comma.
  bool has_starts_ = false;
};

}  // namespace weir::report
