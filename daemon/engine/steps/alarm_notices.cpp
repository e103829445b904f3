// What an Alarm announces, and what operators can do about it.
#include <algorithm>
#include <array>
#include <utility>

#include "base/value_text.h"
#include "steps/alarm.h"
#include "steps/fields.h"

namespace weir::steps {
namespace {

std::uint64_t identity_of(const plan::Alert& alert, std::span<const Value> key) {
  Fingerprint identity = Fingerprint().with(alert.name);
  for (const Value value : key) {
    identity = value.is_null() ? identity.with(0) : identity.with(to_text(value));
  }
  return identity.bits();
}

Value reason_of(Standing announced, Ending ending) {
  constexpr auto kEndings =
      std::to_array<std::string_view>({"", "expired", "reloaded", "forgotten"});
  if (announced.raised) {
    return announced.no_data ? Value::text("no_data") : Value::absent();
  }
  return ending == Ending::kNone ? Value::absent()
                                 : Value::text(kEndings[static_cast<std::size_t>(ending)]);
}

}  // namespace

void Alarm::review(Context& context, Ending ending) {
  review_at(context.clocks.clock.time(), records_.data(), ending, context);
}

void Alarm::review_at(Time time, const KeptRecord& data, Ending ending, Context& context,
                      Duration unheard) {
  const Standing now = standing();
  if (!now.raised && !raised()) {
    return;
  }
  if (!occurrence_) {
    occurrence_ = std::make_unique<Occurrence>();
  }
  Occurrence& occurrence = *occurrence_;
  const bool was_held = raised() && occurrence.announced != occurrence.standing;
  if (!raised()) {
    occurrence.begin(identity_of(rule_.alert, context.key), standing_since(time, context), time);
  }
  occurrence.change_to(now);

  if (!now.raised) {
    occurrence.ended_at = time;
    rule_.link.released(context.key);
  }
  // An alert that an edit has made internal takes back the raise that it had announced.
  if (!now.raised || rule_.alert.internal) {
    occurrence.inhibited = false;
    if (occurrence.announced_raised()) {
      occurrence.announced->raised = false;
      occurrence.ending = rule_.alert.internal ? Ending::kReloaded : ending;
      occurrence.reminders = 0;
      announce(time, data, context, unheard);
    }
    return;
  }
  occurrence.inhibited = rule_.link.inhibited_until(context.key, now.no_data) == kNever;
  if (occurrence.inhibited || occurrence.shelved) {
    return;
  }
  if (occurrence.announced != now && !(was_held && is_in_band())) {
    if (was_held && !occurrence.announced_raised()) {
      unheard = now.no_data ? context.unheard_over(context.listening - heard_)
                            : context.unheard_in(time - occurrence.since);
    }
    occurrence.announced = now;
    occurrence.reminders = 0;
    announce(time, data, context, unheard);
  } else if (const std::optional<Duration> repeat = settings_.repeat(rule_.alert)) {
    // A reminder that was held back is due now, not in the past.
    occurrence.remind_from = std::max(occurrence.remind_from, time - *repeat);
  }
}

bool Alarm::awaits_when() const {
  return raised() && occurrence_->announced != occurrence_->standing && !occurrence_->inhibited &&
         !occurrence_->shelved && !rule_.alert.internal;
}

// Whether all that has not been announced is raised only by hysteresis: `when` is false, and the
// reading is on its way to `clear`. Nobody needs to be woken for that.
bool Alarm::is_in_band() const {
  const Occurrence& occurrence = *occurrence_;
  const bool is_told = occurrence.announced_raised();
  if (occurrence.standing.no_data ||
      (is_told && (occurrence.announced->no_data ||
                   occurrence.announced->severity >= occurrence.standing.severity))) {
    return false;
  }
  for (std::size_t i = 0; i < triggers_.size(); ++i) {
    const plan::AlertLevel& level = rule_.alert.levels[i];
    const bool is_news =
        !is_told || i + 1 == triggers_.size() || level.severity > occurrence.announced->severity;
    if (triggers_[i].active() && is_news && !(level.has_band && triggers_[i].unmet())) {
      return false;
    }
  }
  return true;
}

// The board reviews held alarms only after an input, but one input can span both a release and the
// alarm's own end: a batch of readings, or a jump of the clock.
void Alarm::review_if_released(Time before, Context& context) {
  if (occurrence_ && occurrence_->inhibited) {
    if (const Time released = rule_.link.inhibited_until(context.key, false); released < before) {
      review_at(std::max(released, occurrence_->since), records_.data(), Ending::kNone, context);
    }
  }
}

void Alarm::remind(Context& context) {
  Occurrence& occurrence = *occurrence_;
  const Time time = next_reminder();
  occurrence.inhibited = rule_.link.inhibited_until(context.key, silent_) == kNever;
  if (occurrence.inhibited) {
    return;
  }
  ++occurrence.reminders;
  announce(time, records_.data(), context);
  // However far the clock has jumped, that is one reminder.
  if (const Time clock = context.clocks.clock.time(); next_reminder() <= clock) {
    occurrence.remind_from = clock;
  }
}

void Alarm::announce(Time time, const KeptRecord& data, Context& context, Duration unheard) {
  last_notice_ = std::max(last_notice_, Moment::at(time));
  occurrence_->announced_at = last_notice_.time();
  occurrence_->remind_from = last_notice_.time();
  const Arena::Scope scope(context.arena());
  Record notice = make_notice(*occurrence_, data, context, unheard);
  rule_.link.announced(context.key, notice);
  context.emit(notice);
}

void Alarm::repeat_notice(Context& context) const {
  if (rule_.alert.internal) {
    return;
  }
  const Time now = context.clocks.clock.time();
  const Occurrence none{
      .since = now, .announced = Standing{.severity = rule_.alert.severity}, .announced_at = now};
  const Arena::Scope scope(context.arena());
  Record notice = make_notice(occurrence_ && occurrence_->announced ? *occurrence_ : none,
                              records_.data(), context);
  context.emit(notice);
}

Record Alarm::make_notice(const Occurrence& occurrence, const KeptRecord& data, Context& context,
                          Duration unheard) const {
  Arena& arena = context.arena();
  const Standing announced = *occurrence.announced;
  const std::array<Value, plan::kNoticeFields.size()> fields = {
      Value::text(rule_.alert.name),
      Value::text(announced.raised ? "raised" : "cleared"),
      Value::text(plan::kSeverityNames[static_cast<std::size_t>(announced.severity)]),
      Value::text(arena.copy(occurrence.id_text())),
      Value::time(occurrence.announced_at),
      Value::time(occurrence.since),
      message(data, context),
      data.empty() ? Value() : fields_of(data.view(arena), rule_.input, arena),
      reason_of(announced, occurrence.ending),
      occurrence.reminders > 0 ? Value::integer(occurrence.reminders) : Value::absent(),
      unheard >= kSecond ? Value::integer(unheard / kSecond) : Value::absent()};

  Record notice =
      context.make_record(Moment::at(occurrence.announced_at), kNotice, rule_.step.output->size());
  std::ranges::copy(fields, std::ranges::copy(context.key, notice.slots.begin()).out);
  if (!data.empty()) {
    const Record cause = data.view(arena);
    notice.topic = cause.topic;
    notice.source = cause.source;
  }
  return notice;
}

Value Alarm::message(const KeptRecord& data, const Context& context) const {
  if (!rule_.alert.message) {
    return {};
  }
  Arena& arena = context.arena();
  const Record subject = data.empty() ? rule_.rework.of_key(context) : data.view(arena);
  std::string text;
  rule_.alert.message->render({subject, arena}, text);
  return Value::text(arena.copy(text));
}

void Alarm::acknowledge(OperatorAction action) { occurrence_->acknowledged = std::move(action); }

void Alarm::shelve(OperatorAction action, Duration length, Context& context) {
  if (!occurrence_) {
    occurrence_ = std::make_unique<Occurrence>();
  }
  occurrence_->shelved = length > 0 ? std::optional(std::move(action)) : std::nullopt;
  occurrence_->shelved_until = length > 0 ? context.now.steady + length : kNever;
  review(context);
}

}  // namespace weir::steps
