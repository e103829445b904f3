#include "plan/timetable.h"

#include <algorithm>
#include <utility>

namespace weir::plan {
namespace {

constexpr Duration kWeek = 7 * kDay;

// The last time at or before `local` at which the entry's hours begin, on whatever weekday.
Time last_opening(const TimetableEntry& entry, Time local) {
  return (floor_div(local - entry.from, kDay) * kDay) + entry.from;
}

bool opens_on_day_of(const TimetableEntry& entry, Time local) {
  const Time day = floor_div(local - Timetable::kMonday, kDay);
  return ((entry.weekdays >> (day - (7 * floor_div(day, 7)))) & 1) != 0;
}

bool entry_contains(const TimetableEntry& entry, Time local) {
  const Time opening = last_opening(entry, local);
  return local >= entry.begin && local < entry.end && local < opening + entry.length &&
         opens_on_day_of(entry, opening);
}

Time next_boundary_of(const TimetableEntry& entry, Time local) {
  if (local < entry.begin) {
    return entry.begin;
  }
  if (local >= entry.end) {
    return kNever;
  }
  const Time opening = last_opening(entry, local);
  return opening + (local < opening + entry.length ? entry.length : kDay);
}

bool is_one_stretch(const TimetableEntry& entry) {
  return entry.has_dates() && (entry.length == kDay || entry.end - entry.begin == entry.length);
}

}  // namespace

void Timetable::Cover::add(std::span<const TimetableEntry> entries) {
  for (const TimetableEntry& entry : entries) {
    if (is_one_stretch(entry)) {
      stretches_.push_back({entry.begin, entry.end});
    } else {
      recurring_.push_back(entry);
    }
  }
  std::ranges::sort(recurring_);
  recurring_.erase(std::ranges::unique(recurring_).begin(), recurring_.end());

  std::ranges::sort(stretches_, {}, &Stretch::begin);
  for (const Stretch& stretch : std::exchange(stretches_, {})) {
    if (!stretches_.empty() && stretch.begin <= stretches_.back().end) {
      stretches_.back().end = std::max(stretches_.back().end, stretch.end);
    } else {
      stretches_.push_back(stretch);
    }
  }
}

Timetable::Cover Timetable::Cover::without_dates() const {
  Cover usual;
  usual.recurring_ = recurring_;
  std::erase_if(usual.recurring_, [](const TimetableEntry& entry) { return entry.has_dates(); });
  return usual;
}

bool Timetable::Cover::contains(Time local) const {
  const auto stretch = std::ranges::upper_bound(stretches_, local, {}, &Stretch::end);
  return (stretch != stretches_.end() && stretch->begin <= local) ||
         std::ranges::any_of(
             recurring_, [&](const TimetableEntry& entry) { return entry_contains(entry, local); });
}

Time Timetable::Cover::next_boundary(Time local) const {
  Time next = next_dated_boundary(local);
  for (const TimetableEntry& entry : recurring_) {
    next = std::min(next, next_boundary_of(entry, local));
  }
  return next;
}

Time Timetable::Cover::next_dated_boundary(Time local) const {
  Time next = kNever;
  const auto include = [&](Time begin, Time end) {
    if (local < end) {
      next = std::min(next, local < begin ? begin : end);
    }
  };
  if (const auto stretch = std::ranges::upper_bound(stretches_, local, {}, &Stretch::end);
      stretch != stretches_.end()) {
    include(stretch->begin, stretch->end);
  }
  for (const TimetableEntry& entry : recurring_) {
    include(entry.begin, entry.end);
  }
  return next;
}

Timetable::Timetable(TimeZone zone, std::span<const TimetableEntry> times,
                     std::span<const TimetableEntry> except)
    : zone_(zone) {
  times_.add(times);
  except_.add(except);
}

Timetable Timetable::with(std::span<const TimetableEntry> more_times) const {
  Timetable wider = *this;
  wider.times_.add(more_times);
  return wider;
}

Timetable Timetable::weekly() const {
  Timetable usual;
  usual.times_ = times_.without_dates();
  usual.except_ = except_.without_dates();
  return usual;
}

bool Timetable::contains(Time time) const { return covers(local_of(time)); }

Time Timetable::next_edge(Time time) const {
  const Time local = local_of(time);
  const bool inside = covers(local);
  // Two edges that fall in one skipped hour cancel out.
  for (Time edge = next_local_edge(local); edge != kNever; edge = next_local_edge(edge)) {
    if (const Time instant = instant_of(edge); contains(instant) != inside) {
      return instant;
    }
  }
  return kNever;
}

Time Timetable::next_boundary(Time local) const {
  return std::min(times_.next_boundary(local), except_.next_boundary(local));
}

Time Timetable::next_local_edge(Time local) const {
  const bool inside = covers(local);
  while (local != kNever && covers(local) == inside) {
    const Time dated =
        std::min(times_.next_dated_boundary(local), except_.next_dated_boundary(local));
    // If a whole week brings no change, none comes before the next date.
    const Time last = std::min(dated - 1, local + kWeek);
    for (Time at = next_boundary(local); at <= last; at = next_boundary(at)) {
      if (covers(at) != inside) {
        return at;
      }
    }
    local = dated;
  }
  return local;
}

Time Timetable::instant_of(Time local) const {
  const Time day = floor_div(local, kDay);
  const CivilTime civil{.day = static_cast<int>(day + 1),
                        .second = static_cast<int>((local - (day * kDay)) / kSecond)};
  return zone_.instants(civil).earlier;
}

Time Timetable::local_of(Time time) const {
  time = std::max(time, kFirstTime);
  Time local = time + zone_.local(time).utc_offset;
  // In the second pass of a repeated hour, the boundaries in the rest of that hour have passed.
  for (Time next = next_boundary(local); next != kNever && instant_of(next) <= time;
       next = next_boundary(next)) {
    local = next;
  }
  return local;
}

}  // namespace weir::plan
