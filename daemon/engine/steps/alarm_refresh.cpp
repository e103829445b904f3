// An Alarm judges its kept records again when something that they depend on has changed.
//
// A refresh acts only on a condition that comes out differently than it last did. So it may be
// asked for too often at no harm, and an old reading cannot undo what later records have done.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/time_text.h"
#include "expr/condition_listener.h"
#include "steps/alarm.h"
#include "steps/excerpt.h"

namespace weir::steps {
namespace {

// So many records in a row, over so long, are no mere start of a `rate` or run of heartbeats.
constexpr std::uint8_t kBlindAfterRecords = 10;
constexpr Duration kBlindAfter = 15 * kMinute;

}  // namespace

bool Alarm::refresh(const Cause& cause, Context& context) {
  const std::vector<std::size_t>& tables = rule_.alert.causes.tables;
  if (cause.table && std::ranges::count(tables, *cause.table) == 0) {
    return false;
  }
  // A table that a reload adds has no rows until its own input, which refreshes again.
  if (!cause.table && std::ranges::find_first_of(tables, cause.unread) != tables.end()) {
    return false;
  }
  const bool waits = !tables.empty() && cause.waiting_until != Moment::dawn();
  if (waits) {
    again_after_ = cause.waiting_until.time();
  }
  const Occasion occasion{cause.text, context.clocks.clock.time(),
                          std::ranges::count(cause.edited, rule_.alert.name) > 0};
  const Time was_due = changes_at_;
  return refresh_at(occasion, context) || waits || changes_at_ != was_due;
}

expr::Change Alarm::next_change(Time time, const Context& context) const {
  if (!rule_.alert.causes.time) {
    return {};
  }
  expr::Change first = rule_.rework.next_change(time, context);
  first.include(memory_.next_change(time));
  return first;
}

Moment Alarm::next_refresh() const {
  return std::min(changes_at_ == kNever ? Moment::never() : Moment::at(changes_at_),
                  again_after_ == kNever ? Moment::never() : Moment::after(again_after_));
}

void Alarm::refresh_due(Context& context) {
  if (again_after_ < changes_at_) {
    refresh_at({"a table changed while the record waited", std::exchange(again_after_, kNever)},
               context);
    return;
  }
  // A record that never got here may have renewed the value since the timer was set.
  const expr::Change change = next_change(changes_at_ - 1, context);
  if (change.at == std::exchange(changes_at_, change.at)) {
    refresh_at({fmt::format("`{}` ran out", change.call), change.at, true}, context);
  }
}

bool Alarm::refresh_at(const Occasion& occasion, Context& context) {
  const Arena::Scope scope(context.arena());
  changes_at_ = next_change(occasion.time, context).at;
  if (silent_ && !settings_.lacks_values(rule_.alert)) {
    return false;
  }
  review_if_released(occasion.time, context);
  bool changed = refresh_settings(occasion, context);
  for (std::size_t place = 0; place < rule_.alert.readings.size() && !silent_; ++place) {
    changed = refresh_conditions(place, occasion, context) || changed;
  }
  if (changed) {
    flip_due(occasion.time, context);
  }
  return changed;
}

std::optional<Record> Alarm::rework(const KeptRecord& kept, Time time,
                                    const Context& context) const {
  const std::optional<Record> record =
      kept.empty() ? std::nullopt : rule_.rework.again(kept, time, context);
  return record && fills_all(*record, rule_.alert.answers) ? record : std::nullopt;
}

Alarm::Judgement Alarm::judge_unseen(const Record& record, Time time, Arena& arena) {
  const expr::ConditionScope nobody(nullptr);
  return judge({.record = record, .arena = arena, .memory = &memory_, .refreshed_at = time});
}

bool Alarm::refresh_settings(const Occasion& occasion, Context& context) {
  if (rule_.alert.computed.empty()) {
    return false;
  }
  const KeptRecord& kept = records_.data().empty() ? records_.with_readings(0) : records_.data();
  const bool had_values = !settings_.lacks_values(rule_.alert);
  std::optional<Record> record =
      kept.empty() ? rule_.rework.of_key(context) : rework(kept, occasion.time, context);
  if (!record && had_values) {
    return false;
  }
  record = record ? record : kept.view(context.arena());
  const bool changed =
      take_settings(judge_unseen(*record, occasion.time, context.arena()), occasion.time);
  if (changed && had_values) {
    rule_.link.refreshed(context.key, occasion.text, *record);
  }
  return changed;
}

Conditions Alarm::turns_of(std::size_t place, std::size_t level, Verdict verdict) const {
  const plan::AlertLevel& own = rule_.alert.levels[level];
  const Verdict was = triggers_[level].standing_verdict();
  return {own.when_readings == place && verdict.when != was.when,
          own.clear_readings == place && verdict.clear != was.clear};
}

bool Alarm::refresh_conditions(std::size_t place, const Occasion& occasion, Context& context) {
  Arena& arena = context.arena();
  const KeptRecord& kept = records_.with_readings(place);
  const std::optional<Record> record = rework(kept, occasion.time, context);
  if (!record) {
    return false;
  }
  const Judgement judgement = judge_unseen(*record, occasion.time, arena);
  const Record excerpt = excerpt_of(*record, rule_.input, rule_.step.needed, arena);
  const bool differs = !std::ranges::equal(excerpt.slots, kept.view(arena).slots);
  bool turns = false;
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    turns = turns || turns_of(place, i, judgement.verdicts[i]).any();
  }
  if (!differs && !(turns && occasion.certain)) {
    return false;
  }
  const bool shown = judgement.known() && (turns || place == 0 || !records_.is_apart(place));
  if (shown) {
    take_settings(judgement, occasion.time);
  }
  if (turns) {
    rule_.link.refreshed(context.key, occasion.text, *record);
    // Once more, so that a trace shows the conditions with their values.
    judge({.record = *record, .arena = arena, .memory = &memory_, .refreshed_at = occasion.time});
    reconsider(place, judgement.verdicts, record->header, occasion.time);
  }
  keep_reworked(excerpt, place, shown, arena);
  for (std::size_t i = 0; shown && i < triggers_.size() && !record->header.has(kPartial); ++i) {
    triggers_[i].remember(judgement.verdicts[i]);
  }
  unknowns_ = judgement.known() ? 0 : unknowns_;
  rule_.link.sight.ever_known = rule_.link.sight.ever_known || judgement.known();
  return true;
}

void Alarm::reconsider(std::size_t place, std::span<const Verdict> verdicts,
                       const RecordHeader& header, Time time) {
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    // As when it came, a partial result can only raise.
    if (!header.has(kPartial) || verdicts[i].meets()) {
      triggers_[i].reconsider(verdicts[i], turns_of(place, i, verdicts[i]), time, header.time(),
                              waits(i));
    }
  }
}

void Alarm::keep_reworked(const Record& record, std::size_t place, bool shown, Arena& arena) {
  const std::size_t count = rule_.alert.readings.size();
  KeptRecord copy;
  copy.assign(record);
  const bool replaces_data = shown && !records_.is_apart(place);
  records_.keep(copy.view(arena), replaces_data ? records_.together(count) : only(place), count,
                shown);
}

void Alarm::adopt(const Alarm& predecessor, Context& context) {
  if (!predecessor.seen_) {
    return;
  }
  seen_ = true;
  heard_ = context.listening;
  const Layout& theirs = predecessor.rule_.input;
  const bool means_the_same = std::ranges::all_of(rule_.step.reach.needs, [&](const auto& name) {
    return theirs.meaning(name) == rule_.input.meaning(name) &&
           (theirs.is_open() || theirs.find(name));
  });
  if (!means_the_same || !rule_.step.reach.originals.empty()) {
    return;
  }
  const std::size_t count = rule_.alert.readings.size();
  for (std::size_t place = predecessor.rule_.alert.readings.size(); place-- > 0;) {
    std::string bytes;
    ByteWriter out(bytes);
    predecessor.records_.with_readings(place).save(out, theirs);
    ByteReader in(bytes);
    KeptRecord copy;
    copy.restore(in, rule_.input, context.arena());
    if (!copy.empty()) {
      const Record record = copy.view(context.arena());
      records_.keep(record, readings_in(record), count, false);
    }
  }
}

void Alarm::count_unknown(const Context& context) {
  unknown_since_ = unknowns_ == 0 ? context.listening : unknown_since_;
  unknowns_ = static_cast<std::uint8_t>(std::min<int>(unknowns_ + 1, kBlindAfterRecords));
}

std::string Alarm::blindness(bool watched, const Context& context) const {
  const plan::Alert& alert = rule_.alert;
  if (alert.minds_silence() && heard_ != kNever && !settings_.missing(alert)) {
    return "`missing` is unknown";
  }
  if (triggers_.empty() || (records_.data().empty() && !watched)) {
    return "";
  }
  const bool is_unknown = std::ranges::none_of(
      triggers_, [](const Trigger& trigger) { return trigger.standing_verdict().known(); });
  if (const plan::NeededCell* cell =
          is_unknown ? rule_.rework.empty_cell(alert.cells, records_.with_readings(0), context)
                     : nullptr) {
    return cell->column.empty() ? fmt::format("{} has no row", cell->table)
                                : fmt::format("{} has no `{}`", cell->table, cell->column);
  }
  const bool lasts =
      unknowns_ == kBlindAfterRecords && context.listening - unknown_since_ >= kBlindAfter;
  return lasts ? "`when` has been null for every record since " +
                     format_time(context.now.wall - (context.listening - unknown_since_))
               : "";
}

}  // namespace weir::steps
