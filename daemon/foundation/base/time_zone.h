// Local time, from the system's zone database.
#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"

namespace weir {

// A local date and time, with no zone. Fields out of range carry over: month 13 is next January.
struct CivilTime {
  int year = 1970;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
};

// A handle, cheap to copy. The default is UTC.
class TimeZone {
 public:
  struct Local {
    CivilTime civil;
    int weekday = 1;  // Monday is 1, Sunday 7.
    int day_of_year = 1;
    Duration utc_offset = 0;
  };

  // Equal, except in a repeated hour. Both are the moment of the jump for a skipped civil time.
  struct Instants {
    Time earlier = 0;
    Time later = 0;
  };

  // A name such as `Europe/Berlin` or `UTC`, or a fixed offset such as `+02:00`.
  static std::optional<TimeZone> find(std::string_view name);

  std::string_view name() const;
  Local local(Time time) const;
  Instants instants(const CivilTime& civil) const;

  struct Rules;

 private:
  const Rules* rules_ = nullptr;  // Null for UTC; otherwise lives as long as the process.
};

}  // namespace weir
