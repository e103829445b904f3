#include "report/table_scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/time_text.h"

namespace weir::report {
namespace {

void read_key(std::span<const Member> cells, Key& key) {
  for (std::size_t i = 0; i < key.size(); ++i) {
    key[i] = key_part(cells[i].value);
  }
}

Time stored_time(Value seconds) {
  const double number = seconds.is_number() ? seconds.number() : 0;
  return std::llround(std::clamp(number, to_seconds(kFirstTime), to_seconds(kLastTime)) * kSecond);
}

}  // namespace

TableScan::TableScan(Archive& archive, const TableSubject& table)
    : archive_(archive), table_(table), columns_(archive.reader().fields_of(table.name)) {
  const auto take_column = [&](std::string_view name) {
    return std::erase_if(columns_, [&](const std::string& each) {
             return equal_ignoring_case(each, name);
           }) > 0;
  };
  for (const std::string& field : table.key_fields) {
    key_sql_ += ", " + (take_column(field) ? store::quote_name(field) : "NULL");
  }
  if (table.is_windowed) {
    has_starts_ = take_column("window_start");
    take_column("window_end");
    take_column("revision");
  }
}

Status TableScan::read(Time since, Time until, const std::function<bool(const ScannedRow&)>& take) {
  std::string sql =
      fmt::format("SELECT _time, {}{}", has_starts_ ? "window_start" : "NULL", key_sql_);
  for (const std::string& column : columns_) {
    sql += ", " + store::quote_name(column);
  }
  // These bounds are in whole seconds, and so a little wide.
  const Time last_second = floor_div(until, kSecond) + 2;
  sql += fmt::format(
      " FROM {} WHERE _time >= {} AND (_time < {}{})", store::quote_name(table_.name),
      floor_div(since, kSecond), last_second,
      has_starts_ ? " OR window_start < '" + format_time(last_second * kSecond) + "'" : "");
  Key key(table_.key_fields.size());
  std::vector<Value> cells(columns_.size());
  return archive_.reader().query(sql, [&](std::span<const Member> row) {
    const Time end = stored_time(row[0].value);
    const std::optional<TimeReading> began = read_time(row[1].value);
    const Time start = began ? std::min(began->time, end) : end;
    const Time last = table_.is_windowed && (start < end || !began) ? end - 1 : end;
    if (last < since || std::min(start, last) >= until) {
      return true;
    }
    read_key(row.subspan(2), key);
    std::ranges::transform(row.last(cells.size()), cells.begin(), &Member::value);
    return take({key, start, end, std::min(start + ((end - start) / 2), last), cells});
  });
}

Result<std::vector<Key>> TableScan::keys_before(Time time) {
  std::vector<Key> keys;
  const Status read = archive_.reader().query(
      fmt::format("SELECT DISTINCT 0{} FROM {} WHERE _time <= {}", key_sql_,
                  store::quote_name(table_.name), floor_div(time, kSecond)),
      [&](std::span<const Member> row) {
        read_key(row.subspan(1), keys.emplace_back(table_.key_fields.size()));
        return true;
      });
  if (!read) {
    return read.error();
  }
  return keys;
}

}  // namespace weir::report
