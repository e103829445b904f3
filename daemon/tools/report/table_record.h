// A history table in a period, key by key and day by day. Each key has every day, and the keys
// include those that should have rows and have none.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/arena.h"
#include "report/alarm_record.h"
#include "report/series.h"

namespace weir::report {

struct DayRow {
  Time start = 0;  // As in ScannedRow.
  Time end = 0;
  std::span<const Value> cells;
};

struct Day {
  enum class Status : std::uint8_t {
    kNoData,
    kNotOver,  // No data yet, and the period ends before the day does.
    kCovered,  // No row of its own, but a longer window takes it in.
    kHasData,
  };

  Status status = Status::kNoData;
  std::size_t row_count = 0;
  std::vector<DayRow> rows;        // In order of time.
  std::vector<Summary> summaries;  // One for each column, unless it has no row.

  std::string_view status_name() const;  // For programs.
  std::string_view status_text() const;
};

struct KeyRecord {
  Key key;
  std::vector<Day> days;
  std::vector<Series> series;           // One for each column.
  std::vector<std::size_t> excursions;  // Places in the alarm record's.

  std::size_t days_without_data() const;
  bool has_data() const;
  std::size_t row_count() const;
};

struct TableRecord {
  // With more rows than this, the days have only their summaries.
  static constexpr std::size_t kMostRows = 250'000;
  static constexpr std::size_t kMostKeyDays = 1'000'000;

  std::string name;
  std::vector<std::string> key_fields;
  std::vector<std::string> columns;
  std::vector<KeyRecord> keys;  // In the order that people expect: f2 before f10.
  bool lists_rows = true;
  std::unique_ptr<Arena> cells = std::make_unique<Arena>();
};

Result<TableRecord> read_table_record(Archive& archive, const TableSubject& table,
                                      const Period& period, const AlarmRecord& alarms);

}  // namespace weir::report
