// The times of a schedule: entries such as `mon-fri 07:00-20:00`, less exceptions, in one zone.
//
// Entries are stretches of *local time*, which here is a Time that counts the clock on the wall as
// if it were UTC. So a day always has 24 hours, and the zone matters only when an edge is turned
// into an instant. An edge in an hour that the clocks skip falls at the end of the skip, and one in
// a repeated hour at its first occurrence. Both rules keep the edges in order.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "base/time_zone.h"

namespace weir::plan {

// The same hours on each of some weekdays, between two local times.
struct TimetableEntry {
  static constexpr std::uint8_t kEveryDay = 0x7f;

  std::uint8_t weekdays = kEveryDay;  // A bit for each day on which the hours begin, from Monday.
  Duration from = 0;                  // After midnight.
  Duration length = kDay;             // Above 0, and at most a day.
  Time begin = kFirstTime;
  Time end = kNever;

  bool has_dates() const { return end != kNever; }
  auto operator<=>(const TimetableEntry&) const = default;
};

// Reads days, hours, or both. The error quotes the text.
Result<TimetableEntry> parse_timetable_entry(std::string_view text);

class Timetable {
 public:
  // Midnight on a Monday in UTC, from which to walk a `weekly` timetable.
  static constexpr Time kMonday = 4 * kDay;

  // One that contains no time.
  Timetable() = default;
  Timetable(TimeZone zone, std::span<const TimetableEntry> times,
            std::span<const TimetableEntry> except);

  bool contains(Time time) const;
  // The first time after `time` at which `contains` differs, or kNever.
  Time next_edge(Time time) const;

  const TimeZone& zone() const { return zone_; }
  Timetable with(std::span<const TimetableEntry> more_times) const;
  // The usual week: without the entries that have dates, and in UTC.
  Timetable weekly() const;
  // A time of such a week, as in `sat 14:00`.
  static std::string weekly_text(Time time);

 private:
  // The local times that any of some entries has. A table may list thousands of dates, so entries
  // that are one stretch are merged and searched, and only those that recur are visited in turn.
  class Cover {
   public:
    void add(std::span<const TimetableEntry> entries);
    Cover without_dates() const;

    bool contains(Time local) const;
    // Each gives the first such time after `local`, or kNever. `contains` changes only at a
    // boundary, and repeats each week between two dated boundaries.
    Time next_boundary(Time local) const;
    Time next_dated_boundary(Time local) const;

   private:
    struct Stretch {
      Time begin = 0;
      Time end = 0;
    };

    std::vector<Stretch> stretches_;  // In order, and apart.
    std::vector<TimetableEntry> recurring_;
  };

  bool covers(Time local) const { return times_.contains(local) && !except_.contains(local); }
  Time next_boundary(Time local) const;
  Time next_local_edge(Time local) const;
  Time instant_of(Time local) const;
  // A local time that lies after every boundary that has passed by `time`, and before all others.
  Time local_of(Time time) const;

  TimeZone zone_;
  Cover times_;
  Cover except_;
};

}  // namespace weir::plan
