#include "explain/chart.h"

#include <algorithm>
#include <array>
#include <set>

namespace weir::explain {

void Chart::add(Kind kind, const std::string& name, bool used, Time time, Value value) {
  add_point({kind, name, ""}, used, time,
            value.is(Type::kBool) ? Value::integer(value.as_bool() ? 1 : 0) : value);
}

void Chart::add_limit(const std::string& name, const std::string& reading, Time time, Value value) {
  add_point({Kind::kLimit, name, reading}, false, time, value);
}

void Chart::confirm_limit(const std::string& name, const std::string& reading, Time time,
                          Value value) {
  if (const auto found = series_.find({Kind::kLimit, name, reading}); found != series_.end()) {
    found->second.used = true;
    const Time last = found->second.parts.rbegin()->second.last.first;
    add_point(found->first, true, std::max(time, last + kMillisecond), value);
  }
}

void Chart::add_point(const Name& name, bool used, Time time, Value value) {
  constexpr std::size_t kMostSeries = 24;
  constexpr std::size_t kMostParts = 800;
  // Half of the room is kept for the fields that matter.
  const std::size_t room = used || name.kind == Kind::kLimit ? kMostSeries : kMostSeries / 2;
  if (!value.is_number() || (series_.size() >= room && !series_.contains(name))) {
    return;
  }
  Series& series = series_[name];
  series.used = series.used || used;
  const Point point{time, value.number()};
  series.add({point, point, point, point});
  while (series.parts.size() > kMostParts) {
    series.width *= 2;
    for (const auto& [index, part] : std::exchange(series.parts, {})) {
      series.add(part);
    }
  }
}

// Of two values of one time, such as a result and its revision, the later one counts as the last.
void Chart::Part::merge(const Part& later) {
  if (first.first == last.first && later.first.first == first.first) {
    *this = later;
    return;
  }
  first = later.first.first < first.first ? later.first : first;
  lowest = later.lowest.second < lowest.second ? later.lowest : lowest;
  highest = later.highest.second > highest.second ? later.highest : highest;
  last = later.last.first >= last.first ? later.last : last;
}

void Chart::Series::add(const Part& part) {
  const auto [place, is_new] = parts.try_emplace(floor_div(part.first.first, width), part);
  if (!is_new) {
    place->second.merge(part);
  }
}

void Chart::write(JsonWriter& json) const {
  constexpr auto kKinds = std::to_array<std::string_view>({"reading", "result", "limit"});
  const auto write_point = [&](Point point) {
    json.begin_list();
    json.integer(floor_div(point.first, kMillisecond));
    json.real(point.second);
    json.end_list();
  };
  json.begin_list();
  for (const auto& [id, series] : series_) {
    json.begin_object();
    json.key("name").text(id.name);
    json.key("kind").text(kKinds.at(static_cast<std::size_t>(id.kind)));
    json.key("used").boolean(series.used);
    json.key("reading").text(id.reading);
    json.key("part").integer(series.width / kMillisecond);
    json.key("points").begin_list();
    for (const auto& [index, part] : series.parts) {
      std::set<Point> earlier{part.first, part.lowest, part.highest};
      earlier.erase(part.last);
      std::ranges::for_each(earlier, write_point);
      write_point(part.last);
    }
    json.end_list();
    json.end_object();
  }
  json.end_list();
}

}  // namespace weir::explain
