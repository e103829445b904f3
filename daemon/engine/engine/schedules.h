// The schedules of a plan as they stand, with the entries of their tables. They have no state of
// their own: each is worked out again when it is asked for and its table's rows have changed.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/tables.h"
#include "expr/during.h"

namespace weir::engine {

class Schedules final : public expr::ScheduleSource {
 public:
  // Both must outlive this.
  Schedules(const plan::Plan& plan, const Tables& tables);

  // Each takes a place in the plan's `schedules`. The reference is good until a table changes.
  const plan::Timetable& at(std::size_t schedule) const { return current(schedule).timetable; }
  // These answer as the timetable does, but at once while `time` stays between the same two edges.
  bool contains(std::size_t schedule, Time time) const { return around(schedule, time).inside; }
  Time next_edge(std::size_t schedule, Time time) const { return around(schedule, time).until; }

  std::optional<bool> is_during(std::string_view schedule, Time time) const override;
  std::string_view first_active(std::span<const std::size_t> schedules, Time time) const override;
  expr::ScheduleEdge first_edge(std::span<const std::size_t> schedules, Time time) const override;

 private:
  // A stretch of time in which a schedule has no edge.
  struct Stretch {
    Time from = kNever;
    Time until = kNever;
    bool inside = false;
  };

  struct Entry {
    plan::Timetable timetable;
    Tables::Rows rows;  // Those that `timetable` was made from.
    Stretch last_asked;
  };

  Entry& current(std::size_t schedule) const;
  const Stretch& around(std::size_t schedule, Time time) const;

  const plan::Plan& plan_;
  const Tables& tables_;
  absl::flat_hash_map<std::string_view, std::size_t> places_;
  mutable std::vector<Entry> entries_;
};

}  // namespace weir::engine
