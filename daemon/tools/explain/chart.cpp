#include "explain/chart.h"

#include <algorithm>

#include "base/value_text.h"

namespace weir::explain {

void Chart::add(Kind kind, const std::string& name, bool used, Time time, Value value) {
  constexpr std::size_t kMostSeries = 24;
  constexpr std::size_t kMostBuckets = 800;
  value = value.is(Type::kBool) ? Value::integer(value.as_bool() ? 1 : 0) : to_number(value);
  // Half of the room is kept for the fields that matter.
  const std::size_t room = used ? kMostSeries : kMostSeries / 2;
  if (value.is_null() || (series_.size() >= room && !series_.contains({kind, name}))) {
    return;
  }
  Series& series = series_[{kind, name}];
  series.used = series.used || used;
  series.add({time, value.number()});
  while (series.buckets.size() > kMostBuckets) {
    series.coarsen();
  }
}

void Chart::Series::add(Point point) {
  Extremes& bucket =
      buckets.try_emplace(floor_div(point.first, width), Extremes{point, point}).first->second;
  bucket.lowest = point.second < bucket.lowest.second ? point : bucket.lowest;
  bucket.highest = point.second >= bucket.highest.second ? point : bucket.highest;
}

void Chart::Series::coarsen() {
  width *= 2;
  for (const auto& [index, bucket] : std::exchange(buckets, {})) {
    add(std::min(bucket.lowest, bucket.highest));
    add(std::max(bucket.lowest, bucket.highest));
  }
}

void Chart::write(JsonWriter& json) const {
  const auto write_point = [&](Point point) {
    json.begin_list();
    json.integer(floor_div(point.first, kMillisecond));
    json.real(point.second);
    json.end_list();
  };
  json.begin_list();
  for (const auto& [id, series] : series_) {
    json.begin_object();
    json.key("name").text(id.second);
    json.key("kind").text(id.first == Kind::kReading ? "reading" : "result");
    json.key("used").boolean(series.used);
    json.key("points").begin_list();
    for (const auto& [index, bucket] : series.buckets) {
      write_point(std::min(bucket.lowest, bucket.highest));
      if (bucket.lowest != bucket.highest) {
        write_point(std::max(bucket.lowest, bucket.highest));
      }
    }
    json.end_list();
    json.end_object();
  }
  json.end_list();
}

}  // namespace weir::explain
