// One alert for one key. Records, timers and refreshes move its conditions. Whenever that changes
// what holds, its notices are reviewed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include "steps/alarm_conditions.h"
#include "steps/alarm_notices.h"
#include "steps/alarm_refresh.h"

namespace weir::steps {

class Alarm {
 public:
  // `last_notice` is shared by the alarms of a step, so that its output times never fall.
  Alarm(const AlertRule& rule, Moment& last_notice) : conditions_(rule), notices_(last_notice) {}

  const AlertRule& rule() const { return conditions_.rule(); }
  // Null if it was never raised or shelved.
  const Occurrence* occurrence() const { return notices_.occurrence(); }
  bool raised() const { return notices_.raised(); }
  bool pending() const { return conditions_.pending(); }
  bool is_stale() const { return conditions_.is_stale(); }
  bool has_seen_records() const { return conditions_.has_seen_records(); }

  // A record is heard when it arrives, and taken when its turn comes.
  void hear(const Record& record, Context& context);
  void take(const Record& record, Context& context);
  Due due() const;
  // When it next flips or reminds, or kNever.
  Time next_deadline() const { return std::min(conditions_.next_flip(), next_reminder()); }
  // Does the first thing that is due.
  void fire(Context& context);

  // Says whether its state has changed.
  bool refresh(const Cause& cause, Context& context);
  void adopt(const Alarm& predecessor, Context& context) {
    conditions_.adopt(predecessor.conditions_, context);
  }
  std::string blindness(bool watched, const Context& context) const {
    return conditions_.blindness(watched, context);
  }

  // Starts the wait of `missing` for a key that has sent nothing yet.
  void expect(Context& context);
  // Announces what has become announceable without a record or a timer.
  void review(Context& context, Ending ending = Ending::kNone);
  // After a stretch in which it was given no records: keeps anything from being announced on the
  // strength of what it knew before, until it has had the chance of a newer one. A refresh
  // and `review` must follow that.
  void restart_waits(const Context& context);
  // Clears it and stops every wait.
  void end(Ending ending, Context& context);
  void acknowledge(OperatorAction action) { notices_.acknowledge(std::move(action)); }
  // Holds raises and reminders back for `length`; 0 takes it off the shelf.
  void shelve(OperatorAction action, Duration length, Context& context);
  // A shelve that begins later. The occurrence must have room for it.
  void plan_shelve(PlannedShelve planned, const Context& context) {
    notices_.planned_shelves().add(std::move(planned), context.now);
  }
  // The one that begins at that time, or else all.
  void cancel_planned_shelves(std::optional<Time> from, const Context& context) {
    notices_.planned_shelves().cancel(from, context.now);
  }
  // Emits its last notice again, or one saying `cleared` if it has none. Changes nothing.
  void repeat_notice(Context& context) const { notices_.repeat(conditions_, context); }

  // Fills in what it knows of a Quiet, which then borrows from it and from `arena`.
  void copy_to(Quiet& quiet, Arena& arena) const { conditions_.copy_to(quiet, arena); }
  // Whether that is all that it knows.
  bool is(const Quiet& quiet) const {
    return notices_.is_blank() && refresh_timer_ == RefreshTimer() && conditions_.is(quiet);
  }
  // Only for one that is quiet already.
  void assign(const Quiet& quiet) { conditions_.assign(quiet); }

  void shift(Duration step);
  Moment held_until() const;
  void save(PieceWriter& pieces) const;
  void restore(PieceReader& pieces, Arena& arena);
  std::size_t bytes() const;
  // Writes members into an object that is open.
  void describe(JsonWriter& json, Context& context) const;

 private:
  Time next_reminder() const { return notices_.next_reminder(conditions_); }
  Time schedule_edge() const {
    return occurrence() != nullptr ? occurrence()->schedule_edge : kNever;
  }
  Dependencies dependencies() const {
    return {rule().alert.causes, rule().rework, conditions_.memory()};
  }
  void fire_on_clock(Moment moment, Context& context);
  void begin_planned_shelve(Context& context);
  // Says whether the schedules in `unless`, or the planned shelves, stand differently.
  bool refresh_holds(const Cause& cause, Context& context);
  // Flips each trigger that is due by `time`, and reviews.
  void flip_due(Time time, Context& context);
  bool refresh_at(const Occasion& occasion, Context& context);
  void follow_repeat(std::optional<Duration> was, Time time);

  AlarmConditions conditions_;
  RefreshTimer refresh_timer_;
  AlarmNotices notices_;
};

}  // namespace weir::steps
