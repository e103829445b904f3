#include "steps/alarm_notices.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/value_text.h"
#include "expr/during.h"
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

Record make_notice(const AlertRule& rule, const Occurrence& occurrence, const KeptRecord& data,
                   Context& context, Duration unheard = 0) {
  Arena& arena = context.arena();
  const Standing announced = *occurrence.announced;
  const std::array<Value, plan::kNoticeFields.size()> fields = {
      Value::text(rule.alert.name),
      Value::text(announced.raised ? "raised" : "cleared"),
      Value::text(plan::kSeverityNames[static_cast<std::size_t>(announced.severity)]),
      Value::text(arena.copy(occurrence.id_text())),
      Value::time(occurrence.announced_at),
      Value::time(occurrence.since),
      alert_message(rule, data, context),
      data.empty() ? Value() : fields_of(data.view(arena), rule.input, arena),
      reason_of(announced, occurrence.ending),
      occurrence.reminders > 0 ? Value::integer(occurrence.reminders) : Value::absent(),
      unheard >= kSecond ? Value::integer(unheard / kSecond) : Value::absent()};

  Record notice =
      context.make_record(Moment::at(occurrence.announced_at), kNotice, rule.step.output->size());
  std::ranges::copy(fields, std::ranges::copy(context.key, notice.slots.begin()).out);
  if (!data.empty()) {
    const Record cause = data.view(arena);
    notice.topic = cause.topic;
    notice.source = cause.source;
  }
  return notice;
}

}  // namespace

Value alert_message(const AlertRule& rule, const KeptRecord& data, const Context& context) {
  if (!rule.alert.message) {
    return {};
  }
  Arena& arena = context.arena();
  const Record subject = data.empty() ? rule.rework.of_key(context) : data.view(arena);
  std::string text;
  rule.alert.message->render({subject, arena}, text);
  return Value::text(arena.copy(text));
}

void AlarmNotices::review(const AlarmConditions& conditions, const Review& review,
                          Context& context) {
  const AlertRule& rule = conditions.rule();
  const Time time = review.time;
  const Standing now = conditions.standing();
  if (!now.raised && !raised()) {
    return;
  }
  Occurrence& occurrence = ensure_occurrence();
  const bool was_held = raised() && occurrence.announced != occurrence.standing;
  if (!raised()) {
    occurrence.begin(identity_of(rule.alert, context.key), conditions.standing_since(time, context),
                     time);
  }
  const bool has_changed = occurrence.standing != now;
  const bool was_told = occurrence.announced_raised();
  occurrence.change_to(now);
  follow_schedules(rule.alert, time, context);
  rule.link.reviewed(context.key);

  if (!now.raised) {
    occurrence.ended_at = time;
    rule.link.released(context.key);
  }
  tell(conditions, review, was_held, context);
  if (has_changed && !rule.alert.internal &&
      (now.raised ? occurrence.announced != now : !was_told)) {
    const Arena::Scope scope(context.arena());
    rule.link.held_back(context.key, occurrence, time, alert_message(rule, review.data, context));
  }
}

void AlarmNotices::tell(const AlarmConditions& conditions, const Review& review, bool was_held,
                        Context& context) {
  const AlertRule& rule = conditions.rule();
  const Time time = review.time;
  Occurrence& occurrence = *occurrence_;
  const Standing now = occurrence.standing;
  // An alert that an edit has made internal takes back the raise that it had announced.
  if (!now.raised || rule.alert.internal) {
    occurrence.inhibited = false;
    if (occurrence.announced_raised()) {
      occurrence.announced->raised = false;
      occurrence.ending = rule.alert.internal ? Ending::kReloaded : review.ending;
      occurrence.reminders = 0;
      announce(rule, review, context);
    }
    return;
  }
  occurrence.inhibited =
      occurrence.in_schedule || rule.link.inhibited_until(context.key, now.no_data) == kNever;
  if (occurrence.inhibited || occurrence.shelved) {
    return;
  }
  if (occurrence.announced != now && !(was_held && is_in_band(conditions))) {
    Review told = review;
    if (was_held && !occurrence.announced_raised()) {
      told.unheard = now.no_data ? context.unheard_over(conditions.silent_for(context))
                                 : context.unheard_in(time - occurrence.since);
    }
    occurrence.announced = now;
    occurrence.reminders = 0;
    announce(rule, told, context);
  } else {
    remind_no_sooner(conditions, time);
  }
}

Occurrence& AlarmNotices::ensure_occurrence() {
  if (!occurrence_) {
    occurrence_ = std::make_unique<Occurrence>();
  }
  return *occurrence_;
}

void AlarmNotices::follow_schedules(const plan::Alert& alert, Time time, const Context& context) {
  const std::span<const std::size_t> all = alert.unless_during;
  const std::span<const std::size_t> schedules = all.first(raised() ? all.size() : 0);
  occurrence_->in_schedule = !context.schedules->first_active(schedules, time).empty();
  occurrence_->schedule_edge = context.schedules->first_edge(schedules, time).at;
}

bool AlarmNotices::awaits_when(const plan::Alert& alert) const {
  return raised() && occurrence_->announced != occurrence_->standing && !occurrence_->inhibited &&
         !occurrence_->shelved && !alert.internal;
}

// Whether all that has not been announced is raised only by hysteresis: `when` is false, and the
// reading is on its way to `clear`. Nobody needs to be woken for that.
bool AlarmNotices::is_in_band(const AlarmConditions& conditions) const {
  const Occurrence& occurrence = *occurrence_;
  const bool is_told = occurrence.announced_raised();
  if (occurrence.standing.no_data ||
      (is_told && (occurrence.announced->no_data ||
                   occurrence.announced->severity >= occurrence.standing.severity))) {
    return false;
  }
  const std::span<const Trigger> triggers = conditions.triggers();
  for (std::size_t i = 0; i < triggers.size(); ++i) {
    const plan::AlertLevel& level = conditions.rule().alert.levels[i];
    const bool is_news =
        !is_told || i + 1 == triggers.size() || level.severity > occurrence.announced->severity;
    if (triggers[i].active() && is_news && !(level.has_band && triggers[i].unmet())) {
      return false;
    }
  }
  return true;
}

// The engine reviews held alarms only after an input, but one input can span both a release and the
// alarm's own end: a batch of readings, or a jump of the clock.
void AlarmNotices::review_if_released(const AlarmConditions& conditions, Time before,
                                      Context& context) {
  if (occurrence_ && occurrence_->inhibited && !occurrence_->in_schedule) {
    if (const Time released = conditions.rule().link.inhibited_until(context.key, false);
        released < before) {
      review(conditions, {std::max(released, occurrence_->since), conditions.records().data()},
             context);
    }
  }
}

Time AlarmNotices::next_reminder(const AlarmConditions& conditions) const {
  const bool reminds = occurrence_ && occurrence_->announced_raised() &&
                       !occurrence_->acknowledged && !occurrence_->shelved &&
                       !occurrence_->inhibited;
  const std::optional<Duration> repeat = reminds ? conditions.repeat() : std::nullopt;
  return repeat ? occurrence_->remind_from + *repeat : kNever;
}

void AlarmNotices::remind(const AlarmConditions& conditions, Context& context) {
  const AlertRule& rule = conditions.rule();
  Occurrence& occurrence = *occurrence_;
  const Time time = next_reminder(conditions);
  occurrence.inhibited = rule.link.inhibited_until(context.key, conditions.silent()) == kNever;
  if (occurrence.inhibited) {
    return;
  }
  ++occurrence.reminders;
  announce(rule, {time, conditions.records().data()}, context);
  // However far the clock has jumped, that is one reminder.
  if (const Time clock = context.clocks.clock.time(); next_reminder(conditions) <= clock) {
    occurrence.remind_from = clock;
  }
}

void AlarmNotices::remind_no_sooner(const AlarmConditions& conditions, Time time) {
  if (const std::optional<Duration> repeat = conditions.repeat(); occurrence_ && repeat) {
    occurrence_->remind_from = std::max(occurrence_->remind_from, time - *repeat);
  }
}

void AlarmNotices::announce(const AlertRule& rule, const Review& review, Context& context) {
  last_notice_ = std::max(last_notice_, Moment::at(review.time));
  occurrence_->announced_at = last_notice_.time();
  occurrence_->remind_from = last_notice_.time();
  const Arena::Scope scope(context.arena());
  Record notice = make_notice(rule, *occurrence_, review.data, context, review.unheard);
  rule.link.announced(context.key, notice);
  context.emit(notice);
}

void AlarmNotices::repeat(const AlarmConditions& conditions, Context& context) const {
  const AlertRule& rule = conditions.rule();
  if (rule.alert.internal) {
    return;
  }
  const Time now = context.clocks.clock.time();
  const Occurrence none{
      .since = now, .announced = Standing{.severity = rule.alert.severity}, .announced_at = now};
  const Arena::Scope scope(context.arena());
  Record notice = make_notice(rule, occurrence_ && occurrence_->announced ? *occurrence_ : none,
                              conditions.records().data(), context);
  context.emit(notice);
}

void AlarmNotices::acknowledge(OperatorAction action) {
  occurrence_->acknowledged = std::move(action);
}

void AlarmNotices::shelve(std::optional<OperatorAction> action, Time until) {
  ensure_occurrence().shelved_until = action ? until : kNever;
  occurrence_->shelved = std::move(action);
}

void AlarmNotices::restart_waits(Time time, Time steady) {
  if (!occurrence_) {
    return;
  }
  occurrence_->remind_from = std::max(occurrence_->remind_from, time);
  occurrence_->inhibited = false;
  occurrence_->schedule_edge = kNever;
  if (occurrence_->shelved_until <= steady) {
    shelve(std::nullopt, kNever);
  }
}

void AlarmNotices::shift(Duration step) {
  if (occurrence_) {
    occurrence_->shift(step);
  }
}

void AlarmNotices::save(ByteWriter& out, const AlarmConditions& conditions) const {
  out.moment(last_notice_);
  conditions.save(out);
  out.flag(occurrence_ != nullptr);
  if (occurrence_) {
    occurrence_->save(out);
  }
}

void AlarmNotices::restore(ByteReader& in, AlarmConditions& conditions, Arena& arena) {
  last_notice_ = std::max(last_notice_, in.moment());
  conditions.restore(in, arena);
  if (in.flag()) {
    occurrence_ = std::make_unique<Occurrence>();
    occurrence_->restore(in);
  }
}

}  // namespace weir::steps
