// One alert for one key. Records and timers move its triggers (alarm.cpp); whenever that changes
// what holds, `review` decides what to announce (alarm_notices.cpp).
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <memory>
#include <span>

#include "steps/alert.h"
#include "steps/kept_record.h"
#include "steps/occurrence.h"
#include "steps/trigger.h"

namespace weir::steps {

struct AlertRule {
  const plan::Alert& alert;
  const plan::Alerts& step;
  const Layout& input;
  AlertLink& link;
  std::size_t index;  // In the step's list.
};

class Alarm {
 public:
  // `last_notice` is shared by the alarms of a step, so that its output times never fall.
  Alarm(const AlertRule& rule, Moment& last_notice);

  const AlertRule& rule() const { return rule_; }
  // Null if it was never raised or shelved.
  const Occurrence* occurrence() const { return occurrence_.get(); }
  bool raised() const { return occurrence_ && occurrence_->standing.raised; }
  bool pending() const;
  bool has_seen_records() const { return seen_; }

  // `missing` counts from a record's arrival, however long it then waits to be taken in order.
  void hear(const Record& record, Context& context);
  void take(const Record& record, Context& context);
  Due due() const;
  // Does the first thing that is due.
  void fire(Context& context);

  // Starts the wait of `missing` for a key that has sent nothing yet.
  void expect(const Context& context);
  // Announces what has become announceable without a record or a timer.
  void review(Context& context, Ending ending = Ending::kNone);
  // Clears it and stops every wait.
  void end(Ending ending, Context& context);
  void acknowledge(OperatorAction action);
  // Holds raises and reminders back for `length`; 0 takes it off the shelf.
  void shelve(OperatorAction action, Duration length, Context& context);
  // Emits its last notice again, or one saying `cleared` if it has none. Changes nothing.
  void repeat_notice(Context& context) const;

  void shift(Duration step);
  Moment held_until() const;
  void save(PieceWriter& pieces) const;
  void restore(PieceReader& pieces, Arena& arena);
  std::size_t bytes() const;
  // Writes members into an object that is open.
  void describe(JsonWriter& json, Context& context) const;

 private:
  std::span<Verdict> judge(const Record& record, bool out_of_turn, Arena& arena);
  void take_current(const Record& record, std::span<const Verdict> verdicts, bool ends_silence,
                    Arena& arena);
  void leave_latest(const RecordHeader& next);
  void take_past(const Record& record, std::span<const Verdict> verdicts, Context& context);
  Time next_flip() const;
  Time next_reminder() const;
  // Flips each trigger that is due by `time`, and reviews.
  void flip_due(Time time, Context& context);
  void remind(Context& context);
  void read_triggers(ByteReader& in);

  Standing standing() const;
  Time standing_since(Time time, const Context& context) const;
  void review_at(Time time, const KeptRecord& data, Ending ending, Context& context);
  void review_if_released(Time before, Context& context);
  void announce(Time time, const KeptRecord& data, Context& context);
  Record make_notice(const Occurrence& occurrence, const KeptRecord& data, Context& context) const;
  Value message(const KeptRecord& data, const Context& context) const;

  const AlertRule& rule_;
  Moment& last_notice_;
  expr::Memory memory_;
  absl::InlinedVector<Trigger, 1> triggers_;  // One for each level.
  KeptRecord data_;
  std::unique_ptr<KeptRecord> past_data_;  // The last of a run of results older than the latest.
  Moment latest_ = Moment::dawn();
  Time heard_ = kNever;  // The listening time from which `missing` counts.
  bool silent_ = false;
  bool stirred_ = false;  // A usable record has arrived since it fell silent.
  bool seen_ = false;
  std::unique_ptr<Occurrence> occurrence_;
};

}  // namespace weir::steps
