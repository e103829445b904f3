#include "steps/alarm.h"

#include <algorithm>
#include <utility>

#include "expr/condition_listener.h"
#include "expr/operators.h"
#include "steps/excerpt.h"
#include "steps/fields.h"

namespace weir::steps {

Alarm::Alarm(const AlertRule& rule, Moment& last_notice)
    : rule_(rule),
      last_notice_(last_notice),
      memory_(rule.alert.memory),
      triggers_(rule.alert.levels.size()) {}

bool Alarm::pending() const {
  return std::ranges::any_of(triggers_, [](const Trigger& trigger) {
    return !trigger.active() && trigger.since() != kNever;
  });
}

bool Alarm::is_relief(const Record& record, Arena& arena) {
  const RecordHeader& header = record.header;
  if (rule_.alert.starved_by.empty() || (header.moment < latest_ && !header.has(kResult))) {
    return false;
  }
  const expr::ConditionScope nobody(nullptr);
  return std::ranges::none_of(judge({record, arena, &memory_, true}).verdicts, &Verdict::meets);
}

void Alarm::hear(const Record& record, Context& context) {
  if (record.header.has(kFilteredOut) && !is_relief(record, context.arena())) [[unlikely]] {
    return;
  }
  bool usable = !record.header.has(kEmpty);
  if (rule_.alert.minds_silence()) {
    const Judgement judgement = judge({record, context.arena(), &memory_, true});
    usable = usable && judgement.known();
    if (settings_.lacks_values(rule_.alert) || (usable && !settings_.missing(rule_.alert))) {
      take_settings(judgement, record.header.time());
    }
  }
  if (usable || heard_ == kNever) {
    heard_ = context.listening;
    stale_ = false;
  }
  stirred_ = silent_ && (stirred_ || usable);
  seen_ = true;
}

void Alarm::take(const Record& record, Context& context) {
  const RecordHeader& header = record.header;
  if (header.has(kFilteredOut) && !is_relief(record, context.arena())) [[unlikely]] {
    return;
  }
  review_if_released(header.time(), context);
  const Judgement judgement = judge(
      {record, context.arena(), &memory_, header.has(kProvisional) || header.moment < latest_});
  const bool known = judgement.known();
  if (known) {
    rule_.link.sight.ever_known = true;
    unknowns_ = 0;
  } else {
    if (!rule_.link.sight.ever_known) {
      rule_.link.saw_unknown(fields_of(record, rule_.input, context.arena()));
    }
    if (!header.has(kEmpty)) {
      count_unknown(context);
    }
  }

  const bool ends_silence = silent_ && stirred_ && known && !header.has(kEmpty);
  if (ends_silence) {
    silent_ = stirred_ = false;
    heard_ = context.listening;
  }
  if (header.has(kResult) && header.moment < latest_ && !ends_silence) {
    take_past(record, judgement.verdicts, context);
    return;
  }
  take_current(record, judgement, ends_silence, context);
  if (rule_.alert.causes.time) {
    changes_at_ = next_change(header.time(), context).at;
  }
  flip_due(header.time(), context);
}

Alarm::Judgement Alarm::judge(const expr::Frame& frame) {
  const std::span<Verdict> verdicts = frame.arena.allocate<Verdict>(triggers_.size());
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    const plan::AlertLevel& level = rule_.alert.levels[i];
    const expr::Truth when = level.when.test(frame);
    verdicts[i] = {when, level.clear ? level.clear->test(frame) : expr::opposite(when)};
  }
  if (rule_.alert.computed.empty()) [[likely]] {
    return {verdicts};
  }
  const std::span<Value> settings = frame.arena.allocate<Value>(rule_.alert.computed.size());
  for (std::size_t i = 0; i < settings.size(); ++i) {
    settings[i] = rule_.alert.computed[i].value.evaluate(frame);
  }
  return {verdicts, settings};
}

bool Alarm::take_settings(const Judgement& judgement, Time time) {
  if (judgement.settings.empty()) {
    return false;
  }
  const std::optional<Duration> was = settings_.repeat(rule_.alert);
  const bool changed = settings_.assign(rule_.alert, judgement.settings);
  // A reminder that a shorter `repeat` makes overdue is due now, not in the past.
  if (const std::optional<Duration> repeat = settings_.repeat(rule_.alert);
      occurrence_ && repeat && repeat != was) {
    occurrence_->remind_from = std::max(occurrence_->remind_from, time - *repeat);
  }
  return changed;
}

ReadingSets Alarm::readings_in(const Record& record) const {
  ReadingSets has = 0;
  for (std::size_t place = 0; place < rule_.alert.readings.size(); ++place) {
    if (has_reading(record, rule_.alert.readings[place])) {
      has |= only(place);
    }
  }
  return has;
}

void Alarm::take_current(const Record& record, const Judgement& judgement, bool ends_silence,
                         Context& context) {
  const RecordHeader& header = record.header;
  const std::span<const Verdict> verdicts = judgement.verdicts;
  const bool only_raises = header.has(kPartial) && !ends_silence;
  if (!header.has(kPartial) && judgement.known()) {
    leave_latest(header);
  }
  bool counts = verdicts.empty();
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (ends_silence && !verdicts[i].meets()) {
      triggers_[i].reset();
    } else if (!only_raises || verdicts[i].meets()) {
      triggers_[i].observe(verdicts[i], header.time());
    } else {
      continue;
    }
    counts = counts || verdicts[i].known();
  }
  if (counts || !only_raises) {
    keep(record, judgement, counts, context);
  }
  if (!counts) {
    return;
  }
  // A device that comes back in trouble is not cleared first, and then made to wait out `for`.
  if (ends_silence && std::ranges::none_of(triggers_, &Trigger::active)) {
    if (const auto met = std::ranges::find_if(verdicts, &Verdict::meets); met != verdicts.end()) {
      triggers_[met - verdicts.begin()].flip();
    }
  }
  if (!header.has(kPartial)) {
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      triggers_[i].remember(verdicts[i]);
    }
    past_data_.reset();
    latest_ = header.has(kBadTime) ? latest_ : std::max(latest_, header.moment);
  }
}

void Alarm::keep(const Record& record, const Judgement& judgement, bool counts, Context& context) {
  const plan::Alert& alert = rule_.alert;
  ReadingSets has = readings_in(record);
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    const plan::AlertLevel& level = alert.levels[i];
    triggers_[i].note(judgement.verdicts[i], {(has & only(level.when_readings)) != 0,
                                              (has & only(level.clear_readings)) != 0});
  }
  if (!alert.computed.empty() &&
      (counts || records_.data().empty() || settings_.lacks_values(alert))) {
    take_settings(judgement, record.header.time());
    // Settings need some record to be refreshed from.
    if (!counts && records_.with_readings(0).empty()) {
      has |= only(0);
    }
  }
  if (counts || has != 0) {
    records_.keep(
        excerpt_of(record, rule_.input, rule_.step.needed, context.arena(), context.allowance), has,
        alert.readings.size(), counts);
  }
}

void Alarm::leave_latest(const RecordHeader& next) {
  const bool replaces =
      next.moment == latest_ &&
      (next.has(kRevision) || (!records_.data().empty() && records_.data().header().has(kEmpty)));
  for (Trigger& trigger : triggers_) {
    if (replaces) {
      trigger.resume();
    } else {
      trigger.move_on(latest_.finite() ? latest_.time() : next.time());
    }
  }
}

void Alarm::take_past(const Record& record, std::span<const Verdict> verdicts, Context& context) {
  if (std::ranges::any_of(verdicts, &Verdict::meets)) {
    if (!past_data_) {
      past_data_ = std::make_unique<KeptRecord>();
    }
    past_data_->assign(
        excerpt_of(record, rule_.input, rule_.step.needed, context.arena(), context.allowance));
  }
  const Time time = record.header.time();
  bool rose = false;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    rose = triggers_[i].observe_past(verdicts[i], time, waits(i).raise_after) || rose;
  }
  if (rose) {
    review_at(time, past_data_ ? *past_data_ : records_.data(), Ending::kNone, context);
    for (Trigger& trigger : triggers_) {
      trigger.observe_again(latest_.time());
    }
    flip_due(latest_.time(), context);
  }
}

Time Alarm::next_flip() const {
  Time next = kNever;
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    next = std::min(next, triggers_[i].deadline(waits(i)));
  }
  return next;
}

Time Alarm::next_reminder() const {
  const bool reminds = occurrence_ && occurrence_->announced_raised() &&
                       !occurrence_->acknowledged && !occurrence_->shelved &&
                       !occurrence_->inhibited;
  const std::optional<Duration> repeat = reminds ? settings_.repeat(rule_.alert) : std::nullopt;
  return repeat ? occurrence_->remind_from + *repeat : kNever;
}

// With `missing` or `clear_after`, the configuration says what a silence means.
bool Alarm::can_go_stale() const {
  return rule_.alert.internal && !rule_.alert.clear_after && !rule_.alert.minds_silence();
}

Time Alarm::goes_stale_at() const {
  constexpr Duration kStaleAfter = 2 * kHour;
  return raised() && !stale_ && heard_ != kNever && can_go_stale() ? heard_ + kStaleAfter : kNever;
}

Due Alarm::due() const {
  Due due;
  if (const Time next = next_deadline(); next != kNever) {
    due.clock = Moment::at(next);
  }
  due.clock = std::min(due.clock, next_refresh());
  if (const std::optional<Duration> missing = settings_.missing(rule_.alert);
      missing && heard_ != kNever && !silent_) {
    due.listening = heard_ + *missing;
  }
  if (occurrence_) {
    due.listening = std::min(due.listening, goes_stale_at());
    due.steady = occurrence_->shelved_until;
  }
  return due;
}

void Alarm::fire(Context& context) {
  const Due next = due();
  if (next.clock <= context.clocks.clock) {
    if (next.clock.time() == next_flip()) {
      review_if_released(next.clock.time(), context);
      flip_due(next.clock.time(), context);
    } else if (next.clock == next_refresh()) {
      refresh_due(context);
    } else {
      remind(context);
    }
  } else if (next.steady <= context.now.steady) {
    shelve({}, 0, context);
  } else if (can_go_stale()) {
    stale_ = true;
    rule_.link.released(context.key);
  } else {
    silent_ = true;
    review_at(context.clocks.clock.time(), records_.data(), Ending::kNone, context,
              context.unheard_over(context.listening - heard_));
  }
}

void Alarm::flip_due(Time time, Context& context) {
  Ending ending = Ending::kNone;
  Duration waited = 0;
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    if (const Time at = triggers_[i].deadline(waits(i)); at <= time) {
      ending = triggers_[i].expires_at(at, waits(i)) ? Ending::kExpired : ending;
      waited = std::max(waited, at - triggers_[i].wait_began(at, waits(i)));
      triggers_[i].flip();
    }
  }
  if (standing() != (occurrence_ ? occurrence_->standing : Standing()) || awaits_when()) {
    review_at(time, records_.data(), ending, context, context.unheard_in(waited));
  }
}

Standing Alarm::standing() const {
  if (silent_) {
    return {.raised = true,
            .no_data = true,
            .severity = settings_.severity(rule_.alert, rule_.alert.severity)};
  }
  for (std::size_t i = triggers_.size(); i > 0; --i) {
    if (triggers_[i - 1].active()) {
      const plan::Severity fixed = rule_.alert.levels[i - 1].severity;
      return {.raised = true,
              .severity =
                  rule_.alert.has_named_levels ? fixed : settings_.severity(rule_.alert, fixed)};
    }
  }
  return {};
}

Time Alarm::standing_since(Time time, const Context& context) const {
  Time since = silent_ ? time - (context.listening - heard_) : time;
  for (const Trigger& trigger : triggers_) {
    since = trigger.active() ? std::min(since, trigger.since()) : since;
  }
  return since;
}

void Alarm::expect(Context& context) {
  heard_ = std::min(heard_, context.listening);
  if (settings_.lacks_values(rule_.alert)) {
    refresh_settings({.time = context.clocks.clock.time()}, context);
  }
}

void Alarm::end(Ending ending, Context& context) {
  for (Trigger& trigger : triggers_) {
    trigger.reset();
  }
  const bool was_silent = std::exchange(silent_, false);
  stirred_ = stale_ = false;
  heard_ = changes_at_ = again_after_ = kNever;
  review(context, ending);
  // The reading of a device that has fallen silent is nothing for a successor to judge.
  if (was_silent) {
    records_ = {};
  }
}

void Alarm::shift(Duration step) {
  memory_.shift(step);
  for (Trigger& trigger : triggers_) {
    trigger.shift(step);
  }
  latest_ = latest_.shifted(step);
  records_.shift(step);
  changes_at_ = shifted(changes_at_, step);
  again_after_ = shifted(again_after_, step);
  if (occurrence_) {
    occurrence_->shift(step);
  }
}

Moment Alarm::held_until() const {
  const Due next = due();
  const bool waits = next.clock != Moment::never() || next.listening != kNever;
  return raised() || waits || next.steady != kNever ? Moment::never() : memory_.held_until();
}

}  // namespace weir::steps
