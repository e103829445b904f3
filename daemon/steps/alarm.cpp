#include "steps/alarm.h"

#include <algorithm>
#include <utility>

#include "expr/operators.h"
#include "steps/excerpt.h"
#include "steps/fields.h"

namespace weir::steps {
namespace {

// An alert with only `missing` has no verdicts, and any record will do.
bool is_known(std::span<const Verdict> verdicts) {
  return verdicts.empty() || std::ranges::any_of(verdicts, &Verdict::known);
}

}  // namespace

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

void Alarm::hear(const Record& record, Context& context) {
  const bool usable = !record.header.has(kEmpty) &&
                      (!rule_.alert.missing || is_known(judge(record, true, context.arena())));
  if (usable || heard_ == kNever) {
    heard_ = context.listening;
  }
  stirred_ = silent_ && (stirred_ || usable);
  seen_ = true;
}

void Alarm::take(const Record& record, Context& context) {
  const RecordHeader& header = record.header;
  review_if_released(header.time(), context);
  const std::span<const Verdict> verdicts =
      judge(record, header.has(kProvisional) || header.moment < latest_, context.arena());
  const bool known = is_known(verdicts);
  if (known) {
    rule_.link.sight.ever_known = true;
  } else if (!rule_.link.sight.ever_known) {
    rule_.link.saw_unknown(fields_of(record, rule_.input, context.arena()));
  }

  const bool ends_silence = silent_ && stirred_ && known && !header.has(kEmpty);
  if (ends_silence) {
    silent_ = stirred_ = false;
    heard_ = context.listening;
  }
  if (header.has(kResult) && header.moment < latest_ && !ends_silence) {
    take_past(record, verdicts, context);
  } else {
    take_current(record, verdicts, ends_silence, context.arena());
    flip_due(header.time(), context);
  }
}

std::span<Verdict> Alarm::judge(const Record& record, bool out_of_turn, Arena& arena) {
  const expr::Frame frame{record, arena, &memory_, out_of_turn};
  const std::span<Verdict> verdicts = arena.allocate<Verdict>(triggers_.size());
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    const plan::AlertLevel& level = rule_.alert.levels[i];
    const expr::Truth when = level.when.test(frame);
    verdicts[i] = {when, level.clear ? level.clear->test(frame) : expr::opposite(when)};
  }
  return verdicts;
}

void Alarm::take_current(const Record& record, std::span<const Verdict> verdicts, bool ends_silence,
                         Arena& arena) {
  const RecordHeader& header = record.header;
  const bool only_raises = header.has(kPartial) && !ends_silence;
  if (!header.has(kPartial) && is_known(verdicts)) {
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
  if (!counts) {
    return;
  }
  data_.assign(excerpt_of(record, rule_.input, rule_.step.needed, arena));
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

void Alarm::leave_latest(const RecordHeader& next) {
  const bool replaces = next.moment == latest_ &&
                        (next.has(kRevision) || (!data_.empty() && data_.header().has(kEmpty)));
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
    past_data_->assign(excerpt_of(record, rule_.input, rule_.step.needed, context.arena()));
  }
  const Time time = record.header.time();
  bool rose = false;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    rose = triggers_[i].observe_past(verdicts[i], time, rule_.alert.levels[i].raise_after) || rose;
  }
  if (rose) {
    review_at(time, past_data_ ? *past_data_ : data_, Ending::kNone, context);
    for (Trigger& trigger : triggers_) {
      trigger.observe_again(latest_.time());
    }
    flip_due(latest_.time(), context);
  }
}

Time Alarm::next_flip() const {
  Time next = kNever;
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    next = std::min(next, triggers_[i].deadline(rule_.alert.levels[i], rule_.alert.clear_after));
  }
  return next;
}

Time Alarm::next_reminder() const {
  const bool reminds = rule_.alert.repeat && occurrence_ && occurrence_->announced_raised() &&
                       !occurrence_->acknowledged && !occurrence_->shelved &&
                       !occurrence_->inhibited;
  return reminds ? occurrence_->remind_from + *rule_.alert.repeat : kNever;
}

Due Alarm::due() const {
  Due due;
  if (const Time next = std::min(next_flip(), next_reminder()); next != kNever) {
    due.clock = Moment::at(next);
  }
  if (rule_.alert.missing && heard_ != kNever && !silent_) {
    due.listening = heard_ + *rule_.alert.missing;
  }
  if (occurrence_) {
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
    } else {
      remind(context);
    }
  } else if (next.steady <= context.now.steady) {
    shelve({}, 0, context);
  } else {
    silent_ = true;
    review(context);
  }
}

void Alarm::flip_due(Time time, Context& context) {
  Ending ending = Ending::kNone;
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    const plan::AlertLevel& level = rule_.alert.levels[i];
    if (const Time at = triggers_[i].deadline(level, rule_.alert.clear_after); at <= time) {
      ending = triggers_[i].expires_at(at, level) ? Ending::kExpired : ending;
      triggers_[i].flip();
    }
  }
  if (standing() != (occurrence_ ? occurrence_->standing : Standing())) {
    review_at(time, data_, ending, context);
  }
}

Standing Alarm::standing() const {
  if (silent_) {
    return {.raised = true, .no_data = true, .severity = rule_.alert.severity};
  }
  for (std::size_t i = triggers_.size(); i > 0; --i) {
    if (triggers_[i - 1].active()) {
      return {.raised = true, .severity = rule_.alert.levels[i - 1].severity};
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

void Alarm::expect(const Context& context) { heard_ = std::min(heard_, context.listening); }

void Alarm::end(Ending ending, Context& context) {
  for (Trigger& trigger : triggers_) {
    trigger.reset();
  }
  silent_ = stirred_ = false;
  heard_ = kNever;
  review(context, ending);
}

void Alarm::shift(Duration step) {
  memory_.shift(step);
  for (Trigger& trigger : triggers_) {
    trigger.shift(step);
  }
  latest_ = latest_.shifted(step);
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
