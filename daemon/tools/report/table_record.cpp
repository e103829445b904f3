#include "report/table_record.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "base/deep_copy.h"
#include "report/table_scan.h"

namespace weir::report {
namespace {

// Pads each run of digits, so that comparing the text compares the numbers.
std::string sorting_text(const Key& key) {
  constexpr std::size_t kWidth = 20;
  constexpr std::string_view kDigits = "0123456789";
  const std::string label = key_label(key);
  std::string text;
  for (std::size_t at = 0; at < label.size();) {
    const std::size_t digits = std::min(label.find_first_not_of(kDigits, at), label.size()) - at;
    const std::size_t length = std::max<std::size_t>(digits, 1);
    text.append(digits > 0 && digits < kWidth ? kWidth - digits : 0, '0').append(label, at, length);
    at += length;
  }
  return text;
}

// A window with no records has null for most aggregates, and 0 for its counts.
bool is_empty_window(std::span<const Value> cells) {
  return std::ranges::any_of(cells, &Value::is_null) && std::ranges::all_of(cells, [](Value cell) {
           return cell.is_null() || cell == Value::integer(0);
         });
}

// Nothing unless it has all those fields.
std::optional<Key> project(const NamedKey& named, const std::vector<std::string>& fields) {
  Key key;
  for (const std::string& field : fields) {
    const auto found = std::ranges::find(named, field, &NamedKey::value_type::first);
    if (found == named.end()) {
      return std::nullopt;
    }
    key.push_back(found->second);
  }
  return key;
}

class TableRecorder {
 public:
  TableRecorder(const TableSubject& table, const std::vector<std::string>& columns,
                const Period& period)
      : table_(table),
        period_(period),
        record_{.name = table.name, .key_fields = table.key_fields, .columns = columns} {}

  bool is_full() const { return is_full_; }

  // Null once there are too many.
  KeyRecord* add_key(const Key& key) {
    if (const auto found = keys_.find(key); found != keys_.end()) {
      return &found->second;
    }
    is_full_ = (keys_.size() + 1) * period_.days() > TableRecord::kMostKeyDays;
    if (is_full_) {
      return nullptr;
    }
    const Series blank(period_.day_start(0), period_.day_end(period_.days() - 1));
    return &(keys_[key] = {key, std::vector<Day>(period_.days()),
                           std::vector<Series>(record_.columns.size(), blank)});
  }

  void add_row(const ScannedRow& row) {
    // A daily window of another time zone overlaps two days, and belongs to the one that has more.
    const bool is_long = row.end - row.start > kDay + (kDay / 2);
    const std::optional<std::size_t> day = period_.day_of(
        is_long ? std::clamp(row.middle, period_.since(), period_.until() - 1) : row.middle);
    KeyRecord* key = day ? add_key(row.key) : nullptr;
    if (key == nullptr) {
      return;
    }
    const bool has_data = !table_.is_windowed || !is_empty_window(row.cells);
    if (has_data && is_long) {
      cover(row, *key);
    }
    Day& filed = key->days[*day];
    filed.status = has_data ? Day::Status::kHasData : filed.status;
    ++filed.row_count;
    filed.summaries.resize(row.cells.size());
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      filed.summaries[column].add(row.cells[column]);
      key->series[column].add(row.middle, row.cells[column]);
    }
    keep_row(row, filed);
  }

  // A key that an operator has forgotten is not missed.
  void add_earlier_keys(const std::vector<Key>& keys, const AlarmRecord& alarms) {
    std::set<Key> forgotten;
    for (const NamedKey& named : alarms.forgotten) {
      if (const std::optional<Key> key = project(named, table_.key_fields);
          key && key->size() == named.size()) {
        forgotten.insert(*key);
      }
    }
    for (const Key& key : keys) {
      if (!forgotten.contains(key)) {
        add_key(key);
      }
    }
  }

  void add_excursions(std::span<const Excursion> excursions) {
    for (std::size_t place = 0; place < excursions.size(); ++place) {
      const Excursion& excursion = excursions[place];
      const bool is_related = !excursion.alert.starts_with('$') &&
                              std::ranges::count(table_.unrelated, excursion.pipeline) == 0;
      const std::optional<Key> key = project(excursion.key, table_.key_fields);
      if (KeyRecord* record = is_related && key ? add_key(*key) : nullptr) {
        record->excursions.push_back(place);
      }
    }
  }

  TableRecord finish() && {
    std::multimap<std::string, KeyRecord*> sorted;
    for (auto& [key, record] : keys_) {
      sorted.emplace(sorting_text(key), &record);
      for (Day& day : record.days) {
        std::ranges::stable_sort(day.rows, {}, &DayRow::end);
      }
      if (Day& last = record.days.back(); last.status == Day::Status::kNoData &&
                                          period_.until() < period_.day_end(period_.days() - 1)) {
        last.status = Day::Status::kNotOver;
      }
    }
    for (const auto& [text, record] : sorted) {
      record_.keys.push_back(std::move(*record));
    }
    return std::move(record_);
  }

 private:
  void cover(const ScannedRow& row, KeyRecord& key) const {
    for (std::size_t day = 0; day < key.days.size(); ++day) {
      if (const Time noon = period_.day_start(day) + (kDay / 2);
          row.start <= noon && noon < row.end) {
        key.days[day].status = std::max(key.days[day].status, Day::Status::kCovered);
      }
    }
  }

  void keep_row(const ScannedRow& row, Day& day) {
    if (++rows_ <= TableRecord::kMostRows) {
      day.rows.push_back(
          {row.start, row.end, copy_into(*record_.cells, Value::list(row.cells)).as_list()});
    } else if (std::exchange(record_.lists_rows, false)) {
      for (auto& [key, record] : keys_) {
        for (Day& each : record.days) {
          each.rows = std::vector<DayRow>();
        }
      }
      record_.cells = std::make_unique<Arena>();
    }
  }

  const TableSubject& table_;
  const Period& period_;
  TableRecord record_;
  std::map<Key, KeyRecord> keys_;
  std::size_t rows_ = 0;
  bool is_full_ = false;
};

}  // namespace

std::string_view Day::status_name() const {
  constexpr auto kNames = std::to_array<std::string_view>({"no_data", "not_over", "covered", "ok"});
  return kNames.at(static_cast<std::size_t>(status));
}

std::string_view Day::status_text() const {
  constexpr auto kTexts =
      std::to_array<std::string_view>({"no data", "no data yet", "part of a longer window", "ok"});
  return kTexts.at(static_cast<std::size_t>(status));
}

std::size_t KeyRecord::days_without_data() const {
  return static_cast<std::size_t>(std::ranges::count(days, Day::Status::kNoData, &Day::status));
}

bool KeyRecord::has_data() const {
  return std::ranges::find(days, Day::Status::kHasData, &Day::status) != days.end();
}

std::size_t KeyRecord::row_count() const {
  std::size_t count = 0;
  for (const Day& day : days) {
    count += day.row_count;
  }
  return count;
}

Result<TableRecord> read_table_record(Archive& archive, const TableSubject& table,
                                      const Period& period, const AlarmRecord& alarms) {
  TableScan scan(archive, table);
  TableRecorder recorder(table, scan.columns(), period);
  const Status read = scan.read(period.since(), period.until(), [&](const ScannedRow& row) {
    recorder.add_row(row);
    return !recorder.is_full();
  });
  const Result<std::vector<Key>> earlier = read ? scan.keys_before(period.since()) : read.error();
  if (!earlier) {
    return earlier.error();
  }
  recorder.add_earlier_keys(*earlier, alarms);
  for (const Key& key : table.key_fields.empty() ? std::vector<Key>(1) : table.listed) {
    recorder.add_key(key);
  }
  recorder.add_excursions(alarms.excursions);
  if (recorder.is_full()) {
    return Error{
        fmt::format("the table {} has over {} keys, which are too many for {} days; "
                    "choose a shorter period",
                    table.name, TableRecord::kMostKeyDays / period.days(), period.days())};
  }
  return std::move(recorder).finish();
}

}  // namespace weir::report
