#include "engine/schedules.h"

namespace weir::engine {

Schedules::Schedules(const plan::Plan& plan, const Tables& tables) : plan_(plan), tables_(tables) {
  for (const plan::Schedule& schedule : plan.schedules) {
    places_.emplace(schedule.name, entries_.size());
    entries_.push_back({.timetable = schedule.written});
  }
}

std::optional<bool> Schedules::is_during(std::string_view schedule, Time time) const {
  const auto found = places_.find(schedule);
  return found == places_.end() ? std::nullopt : std::optional(contains(found->second, time));
}

std::string_view Schedules::first_active(std::span<const std::size_t> schedules, Time time) const {
  for (const std::size_t schedule : schedules) {
    if (contains(schedule, time)) {
      return plan_.schedules[schedule].name;
    }
  }
  return {};
}

expr::ScheduleEdge Schedules::first_edge(std::span<const std::size_t> schedules, Time time) const {
  expr::ScheduleEdge first;
  for (const std::size_t schedule : schedules) {
    if (const Stretch& stretch = around(schedule, time); stretch.until < first.at) {
      first = {stretch.until, plan_.schedules[schedule].name, !stretch.inside};
    }
  }
  return first;
}

Schedules::Entry& Schedules::current(std::size_t schedule) const {
  const plan::Schedule& own = plan_.schedules[schedule];
  Entry& entry = entries_[schedule];
  if (own.table && entry.rows != tables_.rows(*own.table)) [[unlikely]] {
    const Tables::Rows& rows = tables_.rows(*own.table);
    std::vector<plan::TimetableEntry> times;
    // Rows are checked as they are read, so only those from before this plan can have a bad cell.
    if (rows) {
      static_cast<void>(plan::read_times(plan_.tables[*own.table], *rows, times));
    }
    entry = {.timetable = own.written.with(times), .rows = rows};
  }
  return entry;
}

const Schedules::Stretch& Schedules::around(std::size_t schedule, Time time) const {
  Entry& entry = current(schedule);
  if (time < entry.last_asked.from || time >= entry.last_asked.until) {
    entry.last_asked = {time, entry.timetable.next_edge(time), entry.timetable.contains(time)};
  }
  return entry.last_asked;
}

}  // namespace weir::engine
