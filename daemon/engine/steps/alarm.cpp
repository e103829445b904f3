#include "steps/alarm.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "expr/during.h"
#include "steps/fields.h"

namespace weir::steps {
namespace {

Fingerprint extras_piece(const plan::Alert& alert) { return alert.meaning.with("refresh"); }
Fingerprint timed_holds_piece(const plan::Alert& alert) { return alert.meaning.with("holds"); }

}  // namespace

void Alarm::hear(const Record& record, Context& context) {
  if (conditions_.ignores(record, context.arena())) [[unlikely]] {
    return;
  }
  const std::optional<Duration> repeat = conditions_.repeat();
  conditions_.hear(record, context);
  follow_repeat(repeat, record.header.time());
}

void Alarm::take(const Record& record, Context& context) {
  const RecordHeader& header = record.header;
  if (conditions_.ignores(record, context.arena())) [[unlikely]] {
    return;
  }
  notices_.review_if_released(conditions_, header.time(), context);
  const Moment latest = conditions_.latest();
  const Judgement judgement = conditions_.judge(
      record, header.has(kProvisional) || header.moment < latest, context.arena());
  const bool known = judgement.known();
  conditions_.note_sight(record, known, context);
  const bool ends_silence = known && conditions_.end_silence(header, context);

  if (header.has(kResult) && header.moment < latest && !ends_silence) {
    if (conditions_.take_past(record, judgement.verdicts, context)) {
      notices_.review(conditions_, {header.time(), conditions_.past_data()}, context);
      for (Trigger& trigger : conditions_.triggers()) {
        trigger.observe_again(latest.time());
      }
      flip_due(latest.time(), context);
    }
    return;
  }
  const std::optional<Duration> repeat = conditions_.repeat();
  conditions_.take_current(record, judgement, ends_silence, context);
  follow_repeat(repeat, header.time());
  if (rule().alert.causes.come_with_time()) {
    refresh_timer_.arm(dependencies(), expr::schedule_time(header.moment), context);
  }
  flip_due(header.time(), context);
}

// A reminder that a shorter `repeat` makes overdue is due now, not in the past.
void Alarm::follow_repeat(std::optional<Duration> was, Time time) {
  if (!rule().alert.computed.empty() && conditions_.repeat() != was) {
    notices_.remind_no_sooner(conditions_, time);
  }
}

Due Alarm::due() const {
  Due due;
  if (const Time next = std::min(next_deadline(), schedule_edge()); next != kNever) {
    due.clock = Moment::at(next);
  }
  due.clock = std::min(due.clock, refresh_timer_.due());
  due.listening = conditions_.falls_silent_at();
  if (raised()) {
    due.listening = std::min(due.listening, conditions_.goes_stale_at());
  }
  if (const Occurrence* current = occurrence()) {
    due.steady = std::min(current->shelved_until, current->planned.due());
  }
  return due;
}

void Alarm::fire(Context& context) {
  const Due next = due();
  if (next.clock <= context.clocks.clock) {
    fire_on_clock(next.clock, context);
  } else if (occurrence() != nullptr && occurrence()->planned.due() <= context.now.steady) {
    begin_planned_shelve(context);
  } else if (next.steady <= context.now.steady) {
    rule().link.shelve_expired(context.key, *occurrence());
    shelve({}, 0, context);
  } else if (conditions_.can_go_stale()) {
    conditions_.go_stale();
    rule().link.released(context.key);
  } else {
    conditions_.fall_silent();
    notices_.review(conditions_,
                    {.time = context.clocks.clock.time(),
                     .data = conditions_.records().data(),
                     .unheard = context.unheard_over(conditions_.silent_for(context))},
                    context);
  }
}

// What may clear the alarm comes before the end of a schedule that has held it back.
void Alarm::fire_on_clock(Moment moment, Context& context) {
  const Time time = moment.time();
  if (time == conditions_.next_flip()) {
    notices_.review_if_released(conditions_, time, context);
    flip_due(time, context);
  } else if (moment == refresh_timer_.due()) {
    if (const std::optional<Occasion> occasion = refresh_timer_.fire(dependencies(), context)) {
      refresh_at(*occasion, context);
    }
  } else if (time == schedule_edge()) {
    notices_.review(conditions_, {time, conditions_.records().data()}, context);
  } else {
    notices_.remind(conditions_, context);
  }
}

// It never shortens a shelve that runs, and does nothing if a step of the clock has passed its end.
void Alarm::begin_planned_shelve(Context& context) {
  const PlannedShelve planned = notices_.planned_shelves().take_first(context.now);
  const Duration length = planned.until - context.now.wall;
  if (length > 0 &&
      (!occurrence()->shelved || occurrence()->shelved_until < context.now.steady + length)) {
    rule().link.planned_shelve_began(context.key, planned);
    shelve(planned.action, length, context);
  }
}

void Alarm::flip_due(Time time, Context& context) {
  const AlarmConditions::Flips flips = conditions_.flip_due(time);
  const Occurrence* current = occurrence();
  if (conditions_.standing() != (current != nullptr ? current->standing : Standing()) ||
      notices_.awaits_when(rule().alert)) {
    notices_.review(
        conditions_,
        {time, conditions_.records().data(), flips.ending, context.unheard_in(flips.waited)},
        context);
  }
}

bool Alarm::refresh(const Cause& cause, Context& context) {
  const plan::Alert& alert = rule().alert;
  const RefreshTimer was = refresh_timer_;
  bool changed = false;
  if (std::optional<Occasion> occasion = refresh_timer_.meet(alert.causes, cause, context)) {
    occasion->certain = occasion->certain || std::ranges::count(cause.edited, alert.name) > 0;
    changed = refresh_at(*occasion, context) || refresh_timer_ != was;
  }
  return refresh_holds(cause, context) || changed;
}

bool Alarm::refresh_holds(const Cause& cause, Context& context) {
  const Occurrence* current = occurrence();
  if (current == nullptr) {
    return false;
  }
  const auto holds = [&] {
    return std::tuple(current->in_schedule, current->schedule_edge, current->planned.due());
  };
  const auto were = holds();
  notices_.planned_shelves().follow_clock(context.now);
  // A reload reviews every raised alarm itself.
  if (raised() && !rule().alert.unless_during.empty() && (cause.table || cause.clock_stepped)) {
    review(context);
  }
  return holds() != were;
}

bool Alarm::refresh_at(const Occasion& occasion, Context& context) {
  const Arena::Scope scope(context.arena());
  refresh_timer_.arm(dependencies(), occasion.time, context);
  if (conditions_.silent() && !conditions_.settings().lacks_values(rule().alert)) {
    return false;
  }
  notices_.review_if_released(conditions_, occasion.time, context);
  const std::optional<Duration> repeat = conditions_.repeat();
  bool changed = refresh_settings(conditions_, occasion, context);
  changed = refresh_conditions(conditions_, occasion, context) || changed;
  follow_repeat(repeat, occasion.time);
  if (changed) {
    flip_due(occasion.time, context);
  }
  return changed;
}

void Alarm::expect(Context& context) {
  conditions_.expect(context);
  // Its `missing` may follow a schedule, and no record will come to set the timer.
  if (!has_seen_records() && rule().alert.causes.come_with_time()) {
    refresh_timer_.arm(dependencies(), context.clocks.clock.time(), context);
  }
  if (conditions_.settings().lacks_values(rule().alert)) {
    const Time time = context.clocks.clock.time();
    const std::optional<Duration> repeat = conditions_.repeat();
    refresh_settings(conditions_, {.time = time}, context);
    follow_repeat(repeat, time);
  }
}

void Alarm::review(Context& context, Ending ending) {
  notices_.review(conditions_, {context.clocks.clock.time(), conditions_.records().data(), ending},
                  context);
}

void Alarm::restart_waits(const Context& context) {
  const Time time = context.clocks.clock.time();
  for (Trigger& trigger : conditions_.triggers()) {
    trigger.restart_waits(time);
  }
  refresh_timer_ = {};
  notices_.restart_waits(time, context.now.steady);
}

void Alarm::end(Ending ending, Context& context) {
  const bool was_silent = conditions_.silent();
  conditions_.reset();
  refresh_timer_ = {};
  review(context, ending);
  // The reading of a device that has fallen silent is nothing for a successor to judge.
  if (was_silent) {
    conditions_.records() = {};
  }
}

void Alarm::shelve(OperatorAction action, Duration length, Context& context) {
  notices_.shelve(length > 0 ? std::optional(std::move(action)) : std::nullopt,
                  context.now.steady + length);
  review(context);
}

void Alarm::shift(Duration step) {
  conditions_.shift(step);
  refresh_timer_.shift(step);
  notices_.shift(step);
}

Moment Alarm::held_until() const {
  const Due next = due();
  // A schedule has edges for ever, and a value that runs out holds the key by itself.
  const bool waits =
      next_deadline() != kNever || refresh_timer_.awaits_record() || next.listening != kNever;
  return raised() || waits || next.steady != kNever ? Moment::never()
                                                    : conditions_.memory().held_until();
}

void Alarm::save(PieceWriter& pieces) const {
  conditions_.save(pieces);
  pieces.piece(rule().alert.meaning, [&](ByteWriter& out) { notices_.save(out, conditions_); });
  if (refresh_timer_ != RefreshTimer() || conditions_.has_extras()) {
    pieces.piece(extras_piece(rule().alert), [&](ByteWriter& out) {
      refresh_timer_.save(out);
      conditions_.save_extras(out);
    });
  }
  if (const Occurrence* current = occurrence(); current != nullptr && current->has_timed_holds()) {
    pieces.piece(timed_holds_piece(rule().alert),
                 [&](ByteWriter& out) { current->save_timed_holds(out); });
  }
}

void Alarm::restore(PieceReader& pieces, Arena& arena) {
  conditions_.restore(pieces);
  pieces.piece(rule().alert.meaning,
               [&](ByteReader& in) { notices_.restore(in, conditions_, arena); });
  pieces.piece(extras_piece(rule().alert), [&](ByteReader& in) {
    refresh_timer_.restore(in);
    conditions_.restore_extras(in, arena);
  });
  pieces.piece(timed_holds_piece(rule().alert),
               [&](ByteReader& in) { notices_.restore_timed_holds(in); });
}

std::size_t Alarm::bytes() const {
  return sizeof(*this) + conditions_.bytes() +
         (occurrence() != nullptr ? sizeof(Occurrence) + occurrence()->planned.bytes() : 0);
}

void Alarm::describe(JsonWriter& json, Context& context) const {
  const Occurrence* current = occurrence();
  const std::span<const Trigger> triggers = conditions_.triggers();
  json.key("alert").text(rule().alert.name);
  std::string_view state = current != nullptr && current->announced ? "cleared" : "quiet";
  state = pending() ? "pending" : state;
  json.key("state").text(raised() ? "raised" : state);
  if (current != nullptr) {
    current->describe(json, context.now);
  }
  if (current != nullptr && current->in_schedule) {
    json.key("schedule")
        .text(context.schedules->first_active(rule().alert.unless_during,
                                              context.clocks.clock.time()));
  }
  if (rule().alert.internal) {
    json.key("internal").boolean(true);
  }
  if (notices_.awaits_when(rule().alert)) {
    json.key("in_band").boolean(true);
  }
  if (std::ranges::any_of(triggers, &Trigger::suspended)) {
    json.key("suspended").boolean(true);
  }
  for (std::size_t i = 0; i < triggers.size(); ++i) {
    const Time at = triggers[i].deadline(conditions_.waits(i));
    if (at != kNever && at == conditions_.next_flip()) {
      json.key(triggers[i].active() ? "clears_at" : "raises_at").time(at);
      break;
    }
  }
  if (const Time at = next_reminder(); at != kNever) {
    json.key("reminds_at").time(at);
  }
  if (const Time at = due().listening; at != kNever) {
    json.key("no_data_at").time(context.now.wall + (at - context.listening));
    if (context.unheard_in(1) > 0) {
      json.key("listening").boolean(false);
    }
  }
  json.key("message").value(alert_message(rule(), conditions_.records().data(), context));
  if (!conditions_.records().data().empty()) {
    json.key("data").value(fields_of(conditions_.records().data().view(context.arena()),
                                     rule().input, context.arena()));
  }
  if (!rule().alert.memory.empty()) {
    json.key("remembered").begin_object();
    conditions_.memory().describe(json);
    json.end_object();
  }
}

}  // namespace weir::steps
