// One alert for one key. Records and timers move its triggers (alarm.cpp), and so does a refresh
// (alarm_refresh.cpp). Whenever that changes what holds, `review` decides what to announce
// (alarm_notices.cpp).
#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "steps/alarm_settings.h"
#include "steps/alert.h"
#include "steps/last_records.h"
#include "steps/occurrence.h"
#include "steps/rework.h"
#include "steps/trigger.h"

namespace weir::steps {

struct AlertRule {
  const plan::Alert& alert;
  const plan::Alerts& step;
  const Layout& input;
  const Rework& rework;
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
  // Whether it is internal, and has stayed raised through a silence longer than any defrost. Its
  // device has then probably died, which nobody would learn if it went on holding back `no_data`.
  bool is_stale() const { return stale_; }
  bool has_seen_records() const { return seen_; }

  // `missing` counts from a record's arrival, however long it then waits to be taken in order.
  void hear(const Record& record, Context& context);
  void take(const Record& record, Context& context);
  Due due() const;
  // When it next flips or reminds, or kNever.
  Time next_deadline() const { return std::min(next_flip(), next_reminder()); }
  // Does the first thing that is due.
  void fire(Context& context);

  // Says whether its state has changed.
  bool refresh(const Cause& cause, Context& context);
  // For one that starts empty after a reload: takes over the last readings of the alarm that had
  // its name and saw the same records, so that a refresh can judge them.
  void adopt(const Alarm& predecessor, Context& context);
  // Why it cannot be raised for this key although it should be able to; empty if it can.
  std::string blindness(bool watched, const Context& context) const;

  // Starts the wait of `missing` for a key that has sent nothing yet.
  void expect(Context& context);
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
  // What the alert's expressions say of one record.
  struct Judgement {
    std::span<const Verdict> verdicts;  // One for each level.
    std::span<const Value> settings;    // One for each that is computed.

    // An alert with only `missing` has no verdicts, and any record will do.
    bool known() const {
      return verdicts.empty() || std::ranges::any_of(verdicts, &Verdict::known);
    }
  };

  struct Occasion {
    std::string_view text;
    Time time = 0;
    // The conditions may have turned although the record works out the same.
    bool certain = false;
  };

  Judgement judge(const expr::Frame& frame);
  // Whether a record that a filter has rejected is one of those that the alarm needs to clear.
  bool is_relief(const Record& record, Arena& arena);
  // Says whether any has changed.
  bool take_settings(const Judgement& judgement, Time time);
  Waits waits(std::size_t level) const { return settings_.waits(rule_.alert, level); }
  ReadingSets readings_in(const Record& record) const;
  void take_current(const Record& record, const Judgement& judgement, bool ends_silence,
                    Context& context);
  void keep(const Record& record, const Judgement& judgement, bool counts, Context& context);
  void leave_latest(const RecordHeader& next);
  void take_past(const Record& record, std::span<const Verdict> verdicts, Context& context);
  Time next_flip() const;
  Time next_reminder() const;
  bool can_go_stale() const;
  // In listening time, or kNever.
  Time goes_stale_at() const;
  // Flips each trigger that is due by `time`, and reviews.
  void flip_due(Time time, Context& context);
  void remind(Context& context);

  expr::Change next_change(Time time, const Context& context) const;
  Moment next_refresh() const;
  void refresh_due(Context& context);
  // These say whether the state has changed.
  bool refresh_at(const Occasion& occasion, Context& context);
  bool refresh_settings(const Occasion& occasion, Context& context);
  bool refresh_conditions(std::size_t place, const Occasion& occasion, Context& context);
  std::optional<Record> rework(const KeptRecord& kept, Time time, const Context& context) const;
  // Like `judge`, but leaves nothing in a trace.
  Judgement judge_unseen(const Record& record, Time time, Arena& arena);
  // Those of the level's conditions that read the set at `place`, and come out differently.
  Conditions turns_of(std::size_t place, std::size_t level, Verdict verdict) const;
  void reconsider(std::size_t place, std::span<const Verdict> verdicts, const RecordHeader& header,
                  Time time);
  void keep_reworked(const Record& record, std::size_t place, bool shown, Arena& arena);
  void count_unknown(const Context& context);

  bool has_extras() const;
  void save_extras(ByteWriter& out) const;
  void restore_extras(ByteReader& in, Arena& arena);
  void read_triggers(ByteReader& in, void (Trigger::*read)(ByteReader&));

  Standing standing() const;
  // Whether it is raised and no longer held back, but not yet announced: see `is_in_band`.
  bool awaits_when() const;
  bool is_in_band() const;
  Time standing_since(Time time, const Context& context) const;
  // `unheard` is the part of the wait that led here in which Weir was not listening.
  void review_at(Time time, const KeptRecord& data, Ending ending, Context& context,
                 Duration unheard = 0);
  void review_if_released(Time before, Context& context);
  void announce(Time time, const KeptRecord& data, Context& context, Duration unheard = 0);
  Record make_notice(const Occurrence& occurrence, const KeptRecord& data, Context& context,
                     Duration unheard = 0) const;
  Value message(const KeptRecord& data, const Context& context) const;

  const AlertRule& rule_;
  Moment& last_notice_;
  expr::Memory memory_;
  absl::InlinedVector<Trigger, 1> triggers_;  // One for each level.
  AlarmSettings settings_;
  LastRecords records_;
  std::unique_ptr<KeptRecord> past_data_;  // The last of a run of results older than the latest.
  Moment latest_ = Moment::dawn();
  Time heard_ = kNever;        // The listening time from which `missing` counts.
  Time changes_at_ = kNever;   // When a value that it has judged runs out.
  Time again_after_ = kNever;  // The time of a record that waits with a table's old row.
  // For how many records in a row `when` has been null, and the listening time of the first.
  Time unknown_since_ = 0;
  std::uint8_t unknowns_ = 0;
  bool silent_ = false;
  bool stirred_ = false;  // A usable record has arrived since it fell silent.
  bool seen_ = false;
  bool stale_ = false;
  std::unique_ptr<Occurrence> occurrence_;
};

}  // namespace weir::steps
