#include "report/series.h"

#include <algorithm>

#include "base/json_writer.h"
#include "report/table_scan.h"

namespace weir::report {
namespace {

void write_series(const Key& key, std::string_view name, const Series& series, JsonWriter& json) {
  json.begin_object();
  json.key("key").text(key_label(key));
  json.key("name").text(name);
  json.key("points").begin_list();
  for (const Series::Point& point : series.points()) {
    json.begin_list();
    json.integer(floor_div(point.time, kMillisecond));
    for (const double value : {point.values.min, point.values.mean, point.values.max}) {
      json.real(value);
    }
    json.end_list();
  }
  json.end_list();
  json.end_object();
}

}  // namespace

// The mean is kept in place of a sum, which could overflow.
void Summary::add(Value value) {
  if (!value.is_number()) {
    return;
  }
  const double number = value.number();
  const auto weight = static_cast<double>(++count);
  min = std::min(min, number);
  max = std::max(max, number);
  mean += (number / weight) - (mean / weight);
}

Series::Series(Time since, Time until, std::size_t most_points)
    : since_(since),
      until_(until),
      step_(((until - since) / static_cast<Duration>(most_points)) + 1) {}

void Series::add(Time time, Value value) {
  if (!value.is_number()) {
    return;
  }
  const Time inside = std::clamp(time, since_, until_ - 1);
  Point& point = steps_[(inside - since_) / step_];
  point.values.add(value);
  point.time += (inside - point.time) / static_cast<Duration>(point.values.count);
}

std::vector<Series::Point> Series::points() const {
  std::vector<Point> all;
  all.reserve(steps_.size());
  for (const auto& [step, point] : steps_) {
    all.push_back(point);
  }
  return all;
}

Result<std::string> series_json(Archive& archive, const SeriesQuery& query) {
  const Result<const TableSubject*> table = archive.table(query.table);
  if (!table) {
    return table.error();
  }
  if (query.since >= query.until || query.since < kFirstTime || query.until > kLastTime) {
    return Error{"a series must end after it begins"};
  }
  TableScan scan(archive, **table);
  const Series blank(query.since, query.until,
                     std::clamp<std::size_t>(query.most_points, 1, SeriesQuery::kMostPoints));
  std::map<Key, std::vector<Series>> keys;
  bool is_complete = archive.is_complete();
  const Status read = scan.read(query.since, query.until, [&](const ScannedRow& row) {
    if (query.key && key_label(row.key) != *query.key) {
      return true;
    }
    if (keys.size() == SeriesQuery::kMostKeys && !keys.contains(row.key)) {
      is_complete = false;
      return true;
    }
    std::vector<Series>& columns = keys.try_emplace(row.key, row.cells.size(), blank).first->second;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      columns[column].add(row.middle, row.cells[column]);
    }
    return true;
  });
  if (!read) {
    return read.error();
  }
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("table").text((*table)->name);
  json.key("complete").boolean(is_complete);
  json.key("step").integer(blank.step() / kMillisecond);
  json.key("series").begin_list();
  for (const auto& [key, columns] : keys) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (!columns[column].empty()) {
        write_series(key, scan.columns()[column], columns[column], json);
      }
    }
  }
  json.end_list();
  json.end_object();
  return text;
}

}  // namespace weir::report
