// The kinds of window. A kind is immutable, and makes each key's Window. Sizes, steps, gaps and
// counts are all positive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "base/time.h"
#include "base/time_zone.h"

namespace weir::window {

class Window;

struct KindTraits {
  bool ordered = false;   // Needs its records in time order.
  bool watches = false;   // Its edges depend on the records, so it sees each one.
  bool aligned = false;   // Its windows exist whether or not a record comes.
  bool overlaps = false;  // A slice can be in several of its windows.
  bool endless = false;   // One of its windows may stay open for ever.
  bool previews = false;  // It has open windows to give partial results for.

  // For estimates: it keeps `span` of time, cuts `edges_a_step` in each `step`, and cuts `slices`
  // more whatever the time.
  Duration span = 0;
  Duration step = 0;
  double edges_a_step = 1;
  double slices = 0;
};

class Kind {
 public:
  Kind() = default;
  Kind(const Kind&) = delete;
  Kind& operator=(const Kind&) = delete;
  virtual ~Kind() = default;

  virtual KindTraits traits() const = 0;
  // The kind must outlive the window.
  virtual std::unique_ptr<Window> make_window() const = 0;
};

using KindPtr = std::shared_ptr<const Kind>;

enum class CalendarUnit : std::uint8_t { kHour, kDay, kWeek, kMonth, kYear, kQuarter };

// A date on which a month, quarter or year begins. A day that a month lacks stands for its last.
struct CalendarStart {
  int month = 1;
  int day = 1;
};

KindPtr time_kind(Duration size, Duration every, Duration offset);
KindPtr calendar_kind(CalendarUnit unit, TimeZone zone, Duration offset, CalendarStart starts = {});
KindPtr session_kind(Duration gap, std::optional<Duration> max);
KindPtr count_kind(std::int64_t count, std::int64_t every);
KindPtr count_by_time_kind(std::int64_t count, Duration every, Duration offset);
KindPtr per_record_kind(Duration size);
// At each record, the last `count` of them; with 0, all so far.
KindPtr trailing_kind(std::int64_t count);
// `condition` is a position in a record's arguments, after those of the columns.
KindPtr state_kind(std::size_t condition);

}  // namespace weir::window
