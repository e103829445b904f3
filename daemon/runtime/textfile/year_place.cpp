#include "textfile/year_place.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "base/scanner.h"
#include "base/time_text.h"

namespace weir::textfile {

bool may_start_with_short_year(std::string_view text) {
  Scanner in(text);
  const std::string_view marks = text.find(':') == std::string_view::npos ? "/-" : "/-.";
  return in.number(2, 2) && in.skip(marks) && in.number(1, 2) && in.skip(marks) &&
         in.digits().size() == 2;
}

void YearPlace::note(std::string_view cell) {
  constexpr std::array kOrders{DateOrder::kDayFirst, DateOrder::kMonthFirst, DateOrder::kYearFirst};
  std::array<std::optional<TimeReading>, kOrders.size()> readings;
  std::ranges::transform(kOrders, readings.begin(), [&](DateOrder order) {
    return read_time(Value::text(cell), {.date_order = order});
  });
  if (std::ranges::none_of(readings, [](const auto& reading) { return reading.has_value(); })) {
    return;
  }
  has_time_of_day_ = has_time_of_day_ || cell.find(':') != std::string_view::npos;
  for (std::size_t i = 0; i < walks_.size(); ++i) {
    Walk& walk = walks_[i];
    walk.fits = walk.fits && readings[i].has_value();
    if (walk.fits) {
      const std::int64_t day = floor_div(readings[i]->time, kDay);
      walk.days_travelled += std::abs(day - walk.day.value_or(day));
      walk.day = day;
    }
  }
}

YearPlace::Answer YearPlace::answer() const {
  const auto& [day_first, month_first, year_first] = walks_;
  if (!year_first.fits || (!day_first.fits && !month_first.fits)) {
    return year_first.fits ? Answer::kFirst : Answer::kLast;
  }
  const auto travel = [](const Walk& walk) {
    return walk.fits ? walk.days_travelled : std::numeric_limits<std::int64_t>::max();
  };
  const std::int64_t year_last = std::min(travel(day_first), travel(month_first));
  if (year_last < year_first.days_travelled) {
    return Answer::kLast;
  }
  // The year comes last in most countries, and bare dates may well be a year apart.
  constexpr std::int64_t kClearMargin = 10;
  return has_time_of_day_ && year_first.days_travelled * kClearMargin < year_last
             ? Answer::kFirst
             : Answer::kUnknown;
}

}  // namespace weir::textfile
