// What people are told of one alert for one key. `review` compares what holds with what was last
// announced, so it may be called too often at no harm, and a raise that `unless` or a shelve held
// back needs no queue.
#pragma once

#include <memory>

#include "steps/alarm_conditions.h"
#include "steps/occurrence.h"

namespace weir::steps {

class AlarmNotices {
 public:
  struct Review {
    Time time;
    const KeptRecord& data;
    Ending ending = Ending::kNone;
    Duration unheard = 0;  // The part of the wait that led here in which Weir was not listening.
  };

  // `last_notice` is shared by the alarms of a step, so that its output times never fall.
  explicit AlarmNotices(Moment& last_notice) : last_notice_(last_notice) {}

  // Null if it was never raised or shelved.
  const Occurrence* occurrence() const { return occurrence_.get(); }
  bool raised() const { return occurrence_ && occurrence_->standing.raised; }
  bool is_blank() const { return !occurrence_ && last_notice_ == Moment::dawn(); }
  // Whether it is raised and no longer held back, but not yet announced: see `is_in_band`.
  bool awaits_when(const plan::Alert& alert) const;

  void review(const AlarmConditions& conditions, const Review& review, Context& context);
  void review_if_released(const AlarmConditions& conditions, Time before, Context& context);
  Time next_reminder(const AlarmConditions& conditions) const;
  void remind(const AlarmConditions& conditions, Context& context);
  // Makes a reminder that is overdue at `time` due then, and not in the past.
  void remind_no_sooner(const AlarmConditions& conditions, Time time);
  // Counts `repeat` from `time`, and leaves it to the next review to find what still holds it back.
  void restart_waits(Time time, Time steady);
  // Emits the last notice again, or one saying `cleared` if there is none.
  void repeat(const AlarmConditions& conditions, Context& context) const;

  void acknowledge(OperatorAction action);
  // No action takes it off the shelf.
  void shelve(std::optional<OperatorAction> action, Time until);
  ShelvePlans& planned_shelves() { return ensure_occurrence().planned; }

  void shift(Duration step);
  // The conditions lie between the time of the last notice and the occurrence.
  void save(ByteWriter& out, const AlarmConditions& conditions) const;
  void restore(ByteReader& in, AlarmConditions& conditions, Arena& arena);
  void restore_timed_holds(ByteReader& in) { ensure_occurrence().restore_timed_holds(in); }

 private:
  Occurrence& ensure_occurrence();
  void follow_schedules(const plan::Alert& alert, Time time, const Context& context);
  // Announces how the occurrence stands, unless that is known or held back.
  void tell(const AlarmConditions& conditions, const Review& review, bool was_held,
            Context& context);
  bool is_in_band(const AlarmConditions& conditions) const;
  void announce(const AlertRule& rule, const Review& review, Context& context);

  Moment& last_notice_;
  std::unique_ptr<Occurrence> occurrence_;
};

// The alert's `message` for `data`, or for the key alone if that is empty.
Value alert_message(const AlertRule& rule, const KeptRecord& data, const Context& context);

}  // namespace weir::steps
