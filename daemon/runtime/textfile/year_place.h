// Tells which end of dates such as 25/03/14 is the year.
//
// Read from the right end, a log's dates move by a day at a time. Read from the wrong one, each
// midnight is a year long. So the dates are read in every order, and the order that reads them all
// and travels the least is taken.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"

namespace weir::textfile {

// Whether the text starts with a date whose first and last parts both have two digits. One written
// with points must have a time of day, or it could be a version.
bool may_start_with_short_year(std::string_view text);

class YearPlace {
 public:
  enum class Answer : std::uint8_t { kUnknown, kFirst, kLast };

  // Takes a column's cells in the file's order.
  void note(std::string_view cell);
  Answer answer() const;

 private:
  struct Walk {
    bool fits = true;
    std::optional<std::int64_t> day;
    std::int64_t days_travelled = 0;
  };

  std::array<Walk, 3> walks_;  // With the day, the month and the year first.
  bool has_time_of_day_ = false;
};

}  // namespace weir::textfile
