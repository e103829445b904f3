#include "steps/refresh_timer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "expr/during.h"

namespace weir::steps {
namespace {

expr::Change first_to_run_out(const Dependencies& dependencies, Time time, const Context& context) {
  if (!dependencies.causes.time) {
    return {};
  }
  expr::Change first = dependencies.rework.next_change(time, context);
  first.include(dependencies.memory.next_change(time));
  return first;
}

bool is_concern_of(const plan::Causes& causes, const Cause& cause) {
  if (cause.clock_stepped) {
    return !causes.schedules.empty();
  }
  if (cause.table && std::ranges::count(causes.tables, *cause.table) == 0) {
    return false;
  }
  // A table that a reload adds or outdates gets its rows by its own input, which refreshes again.
  return std::ranges::find_first_of(causes.tables, cause.unread) == causes.tables.end();
}

}  // namespace

void RefreshTimer::arm(const Dependencies& dependencies, Time time, const Context& context) {
  changes_at_ = std::min(first_to_run_out(dependencies, time, context).at,
                         context.schedules->first_edge(dependencies.causes.schedules, time).at);
}

Moment RefreshTimer::due() const {
  return std::min(changes_at_ == kNever ? Moment::never() : Moment::at(changes_at_),
                  again_after_ == kNever ? Moment::never() : Moment::after(again_after_));
}

std::optional<Occasion> RefreshTimer::fire(const Dependencies& dependencies,
                                           const Context& context) {
  if (again_after_ < changes_at_) {
    return Occasion{"a table changed while the record waited", std::exchange(again_after_, kNever),
                    !dependencies.causes.schedules.empty()};
  }
  const Time time = changes_at_;
  const expr::Change change = first_to_run_out(dependencies, time - 1, context);
  const expr::ScheduleEdge edge =
      context.schedules->first_edge(dependencies.causes.schedules, time - 1);
  changes_at_ = std::min(change.at, edge.at);
  // A record that never got here may have renewed the value since the timer was set.
  if (changes_at_ != time) {
    return std::nullopt;
  }
  return Occasion{edge.at == time ? fmt::format("the schedule {} {}", edge.schedule,
                                                edge.begins ? "began" : "ended")
                                  : fmt::format("`{}` ran out", change.call),
                  time, true};
}

std::optional<Occasion> RefreshTimer::meet(const plan::Causes& causes, const Cause& cause,
                                           const Context& context) {
  if (!is_concern_of(causes, cause)) {
    return std::nullopt;
  }
  if (!causes.tables.empty() && cause.waiting_until != Moment::dawn()) {
    again_after_ = cause.waiting_until.time();
  }
  // A schedule leaves no trace in a record, so only the conditions can show that it has changed.
  return Occasion{std::string(cause.text), context.clocks.clock.time(), !causes.schedules.empty()};
}

void RefreshTimer::shift(Duration step) {
  changes_at_ = shifted(changes_at_, step);
  again_after_ = shifted(again_after_, step);
}

void RefreshTimer::save(ByteWriter& out) const {
  out.i64(changes_at_);
  out.i64(again_after_);
}

void RefreshTimer::restore(ByteReader& in) {
  changes_at_ = in.time();
  again_after_ = in.time();
}

}  // namespace weir::steps
