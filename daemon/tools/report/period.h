// A stretch of time, and its days in one time zone. It includes its start and excludes its end.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time_zone.h"

namespace weir::report {

// As users write it. Empty text means not given.
struct PeriodText {
  std::string since;  // These two are a time, a date, or a duration before now.
  std::string until;
  std::string month;  // Such as `2027-01`, in place of both.
  std::string timezone;
};

class Period {
 public:
  static constexpr std::size_t kMostDays = 3700;

  // It ends at `now` at the latest, and by default has the zone of this machine. A failure names
  // the part by its option, as in `--since`.
  static Result<Period> read(const PeriodText& text, Time now);

  // Requires `since < until`.
  Period(Time since, Time until, TimeZone zone);

  Time since() const { return since_; }
  Time until() const { return until_; }
  TimeZone zone() const { return zone_; }
  bool contains(Time time) const { return since_ <= time && time < until_; }

  // Its first and last day may lie in it only in part.
  std::size_t days() const { return day_starts_.size() - 1; }
  Time day_start(std::size_t day) const { return day_starts_[day]; }
  Time day_end(std::size_t day) const { return day_starts_[day + 1]; }
  std::optional<std::size_t> day_of(Time time) const;

  // In its zone.
  std::string date_text(Time time) const;   // 2027-01-31
  std::string clock_text(Time time) const;  // 23:59:00
  std::string time_text(Time time) const;   // 2027-01-31 23:59:00
  std::string exact_text(Time time) const;  // 2027-01-31T23:59:00+01:00

 private:
  Time since_;
  Time until_;
  TimeZone zone_;
  std::vector<Time> day_starts_;  // And the end of the last day.
};

}  // namespace weir::report
