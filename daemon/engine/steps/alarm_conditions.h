// What holds of one alert for one key: its triggers, its silence, and the records that showed it.
// It announces nothing.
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

// What an alert's expressions say of one record.
struct Judgement {
  std::span<const Verdict> verdicts;  // One for each level.
  std::span<const Value> settings;    // One for each that is computed.

  // An alert with only `missing` has no verdicts, and any record will do.
  bool known() const { return verdicts.empty() || std::ranges::any_of(verdicts, &Verdict::known); }
};

// Whether the record has all the alert's readings, and meets no `when` and every `clear`. Only for
// an alert that remembers nothing.
bool is_quiet_record(const AlertRule& rule, const Record& record, Arena& arena);

class AlarmConditions {
 public:
  struct Flips {
    Ending ending = Ending::kNone;
    Duration waited = 0;  // The longest wait that ended.
  };

  explicit AlarmConditions(const AlertRule& rule);

  const AlertRule& rule() const { return rule_; }
  const expr::Memory& memory() const { return memory_; }
  const AlarmSettings& settings() const { return settings_; }
  // One for each level.
  std::span<const Trigger> triggers() const { return {triggers_.data(), triggers_.size()}; }
  std::span<Trigger> triggers() { return {triggers_.data(), triggers_.size()}; }
  const LastRecords& records() const { return records_; }
  LastRecords& records() { return records_; }
  // The record to show for a raise that `take_past` has found.
  const KeptRecord& past_data() const { return past_data_ ? *past_data_ : records_.data(); }
  Moment latest() const { return latest_; }
  Waits waits(std::size_t level) const { return settings_.waits(rule_.alert, level); }
  std::optional<Duration> repeat() const { return settings_.repeat(rule_.alert); }

  Standing standing() const;
  Time standing_since(Time time, const Context& context) const;
  bool pending() const;
  bool has_seen_records() const { return seen_; }
  // Why it cannot be raised for this key although it should be able to; empty if it can.
  std::string blindness(bool watched, const Context& context) const;

  // A provisional record leaves nothing in the memory of the expressions.
  Judgement judge(const Record& record, bool provisional, Arena& arena) {
    return judge({record, arena, &memory_, provisional});
  }
  // For a refresh at `time`.
  Judgement judge_again(const Record& record, Time time, Arena& arena) {
    return judge({.record = record, .arena = arena, .memory = &memory_, .refreshed_at = time});
  }
  // Whether a filter has rejected the record, and the alarm does not need it to clear.
  bool ignores(const Record& record, Arena& arena) {
    return record.header.has(kFilteredOut) && !is_relief(record, arena);
  }
  // `missing` counts from a record's arrival, however long it then waits to be taken in order.
  void hear(const Record& record, Context& context);
  // Notes whether `when` was known for a record, for `blindness`.
  void note_sight(const Record& record, bool known, Context& context);
  void regain_sight();
  // Says whether a known record has ended a silence.
  bool end_silence(const RecordHeader& header, const Context& context);
  void take_current(const Record& record, const Judgement& judgement, bool ends_silence,
                    Context& context);
  // For a result older than the latest. Says whether it raised a trigger.
  bool take_past(const Record& record, std::span<const Verdict> verdicts, Context& context);
  // Says whether any has changed.
  bool take_settings(const Judgement& judgement);
  // For one that starts empty after a reload: takes over the last readings of the alarm that had
  // its name and saw the same records, so that a refresh can judge them.
  void adopt(const AlarmConditions& predecessor, Context& context);

  Time next_flip() const;
  Flips flip_due(Time time);

  // These times are listening time, or kNever.
  Time falls_silent_at() const;
  Time goes_stale_at() const;
  bool silent() const { return silent_; }
  Duration silent_for(const Context& context) const { return context.listening - heard_; }
  // Whether it is internal, and has stayed raised through a silence longer than any defrost. Its
  // device has then probably died, which nobody would learn if it went on holding back `no_data`.
  bool is_stale() const { return stale_; }
  bool can_go_stale() const;
  void fall_silent() { silent_ = true; }
  void go_stale() { stale_ = true; }
  void expect(const Context& context) { heard_ = std::min(heard_, context.listening); }
  // Resets the triggers and stops every wait.
  void reset();

  // As in Alarm.
  void copy_to(Quiet& quiet, Arena& arena) const;
  bool is(const Quiet& quiet) const;
  void assign(const Quiet& quiet);

  void shift(Duration step);
  // The first two write into pieces that Alarm opens, and the third writes pieces of its own.
  void save(ByteWriter& out) const;
  void save_extras(ByteWriter& out) const;
  void save(PieceWriter& pieces) const;
  bool has_extras() const;
  void restore(ByteReader& in, Arena& arena);
  void restore_extras(ByteReader& in, Arena& arena);
  void restore(PieceReader& pieces);
  // Besides the object itself.
  std::size_t bytes() const;

 private:
  Judgement judge(const expr::Frame& frame);
  bool is_relief(const Record& record, Arena& arena);
  ReadingSets readings_in(const Record& record) const;
  void keep(const Record& record, const Judgement& judgement, bool counts, Context& context);
  void leave_latest(const RecordHeader& next);
  void read_triggers(ByteReader& in, void (Trigger::*read)(ByteReader&));

  const AlertRule& rule_;
  expr::Memory memory_;
  absl::InlinedVector<Trigger, 1> triggers_;
  AlarmSettings settings_;
  LastRecords records_;
  std::unique_ptr<KeptRecord> past_data_;  // The last of a run of results older than the latest.
  Moment latest_ = Moment::dawn();
  Time heard_ = kNever;  // The listening time from which `missing` counts.
  // For how many records in a row `when` has been null, and the listening time of the first.
  Time unknown_since_ = 0;
  std::uint8_t unknowns_ = 0;
  bool silent_ = false;
  bool stirred_ = false;  // A usable record has arrived since it fell silent.
  bool seen_ = false;
  bool stale_ = false;
};

}  // namespace weir::steps
