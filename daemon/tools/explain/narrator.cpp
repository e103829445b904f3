#include "explain/narrator.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "engine/key.h"
#include "explain/sentences.h"
#include "plan/pattern_program.h"
#include "plan/search.h"
#include "steps/alarm.h"
#include "steps/fields.h"
#include "steps/switch.h"

namespace weir::explain {
namespace {

using Kind = Line::Kind;

constexpr std::size_t kLongestPayload = 200;

template <typename Work>
const Work* work_at(const engine::Spot& spot) {
  return std::get_if<Work>(&spot.pipeline.steps[spot.step].work);
}

// Without the key, and without what is the same in `before`.
std::string news_text(Value fields, const plan::Pipeline& pipeline, Value before = Value()) {
  std::vector<Member> news;
  for (const Member& field : members_of(fields)) {
    const Value was = before.member(field.name);
    if (std::ranges::count(pipeline.key, field.name, &plan::Assignment::name) == 0 &&
        !field.value.is_absent() && (was.is_absent() || was != field.value)) {
      news.push_back(field);
    }
  }
  return fields_text(news);
}

std::string content_text(Value fields, const plan::Pipeline& pipeline) {
  const Value start = fields.member("window_start");
  const Value end = fields.member("window_end");
  if (!start.is(Type::kTime) || !end.is(Type::kTime)) {
    return news_text(fields, pipeline);
  }
  const auto bounds = std::to_array<Member>({{"window_start", start}, {"window_end", end}});
  return fmt::format("{} for the {} up to {}", news_text(fields, pipeline, Value::map(bounds)),
                     length_text(end.as_time() - start.as_time()), instant_text(end.as_time()));
}

std::string_view silence_text(const engine::Spot& spot) {
  if (work_at<plan::Where>(spot) != nullptr) {
    return "filters it out";
  }
  if (work_at<plan::Lookup>(spot) != nullptr) {
    return "leaves it out, as the table has no row for it";
  }
  if (work_at<plan::Throttle>(spot) != nullptr) {
    return "leaves it out, as one has passed too recently";
  }
  return work_at<plan::Aggregate>(spot) != nullptr ? "takes it in" : "hands nothing on for it now";
}

// That of a pattern's symbol gets its name, and loses the names that the compiler gave its parts.
std::string condition_text(const engine::Spot& spot, const expr::Finding& finding) {
  static const RE2 renamed("`(?:input|note) ([^`]*)`");
  std::string text = finding_text(finding);
  const auto* pattern = work_at<plan::Pattern>(spot);
  for (std::size_t i = 0; pattern != nullptr && i < pattern->program->symbols.size(); ++i) {
    if (&pattern->program->symbols[i].condition == &finding.condition) {
      RE2::GlobalReplace(&text, renamed, "\\1");
      return pattern->program->automaton.symbols[i] + ": " + text;
    }
  }
  return text;
}

}  // namespace

const Layout& layout_after(const engine::Spot& spot) {
  const std::vector<plan::Step>& steps = spot.pipeline.steps;
  return spot.step + 1 < steps.size() ? *steps[spot.step + 1].input : *spot.pipeline.exit;
}

Role Role::of(const engine::Spot& spot, const expr::Expression& condition) {
  for (const plan::Alert& alert : plan::alerts_of(spot.pipeline.steps[spot.step])) {
    for (const plan::AlertLevel& level : alert.levels) {
      if (&level.when == &condition || (level.clear && &*level.clear == &condition)) {
        return {&alert, &level, &level.when == &condition};
      }
    }
  }
  return {};
}

void Narrator::flush() {
  if (!entry_.lines.empty()) {
    entry_.number = ++entries_;
    listener_(std::exchange(entry_, {}));
  }
}

void Narrator::say(const std::string& origin, const std::string& key, Time at, Line line) {
  if (line.kind == Kind::kReading || entry_.at != at || entry_.origin != origin ||
      entry_.key != key) {
    flush();
    entry_ = {.at = at, .origin = origin, .key = key};
  }
  entry_.lines.push_back(std::move(line));
}

void Narrator::say(const engine::Spot& spot, Kind kind, std::string text, std::string alert) {
  say(spot.pipeline.name, engine::key_label(spot.key), spot.now,
      {kind, kind == Kind::kReading ? "" : step_label(spot), std::move(text), std::move(alert)});
}

const std::string& Narrator::step_label(const engine::Spot& spot) {
  const plan::Step& step = spot.pipeline.steps[spot.step];
  std::string& label = labels_[{spot.step, step.work.index()}];
  if (label.empty()) {
    label = fmt::format("{} {}", spot.step + 1, step.kind);
  }
  return label;
}

bool Narrator::is_news(const engine::Spot& spot, std::size_t part, const std::string& summary) {
  const std::uint64_t hash = summary.empty() ? 0 : stable_hash(summary);
  return std::exchange(told_[{spot.pipeline.name, engine::key_label(spot.key), spot.step, part}],
                       hash) != hash;
}

bool Narrator::follows(const engine::Spot& spot) {
  pipeline_.clear();
  if (focus_.covers(spot.pipeline, spot.key)) {
    pipeline_ = spot.pipeline.name;
    key_ = engine::key_label(spot.key);
    step_ = spot.step;
  }
  return !pipeline_.empty();
}

void Narrator::arrived(const engine::Spot& spot, const Record& record, const Layout& layout) {
  const Arena::Scope scope(arena_);
  const Value fields = steps::fields_of(record, layout, arena_);
  missing_fields_.count(spot.pipeline.name, layout, record.slots, paths_of(fields));
  const std::string news = content_text(fields, spot.pipeline);
  std::string text = fmt::format("from {}: {}", record.source, news.empty() ? "no fields" : news);
  if (record.header.time() != spot.now && fields.member("window_end").is_null()) {
    text += fmt::format("; its time is {}{}", record.header.has(kBadTime) ? "guessed as " : "",
                        instant_text(record.header.time()));
  }
  text += record.header.has(kRetained) ? "; the broker had stored it" : "";
  last_told_ = record.header.sequence;
  say(spot, Kind::kReading, std::move(text));
}

void Narrator::taking(const engine::Spot& spot, const Record& record) {
  const Arena::Scope scope(arena_);
  InHand& hand = in_hand(spot);
  hand.sequence = record.header.sequence;
  hand.fields.assign(steps::fields_of(record, *spot.pipeline.steps[spot.step].input, arena_));
  hand.time = record.header.time();
  hand.unanswered = true;
  if (std::exchange(last_told_, hand.sequence) != hand.sequence) {
    say(spot, Kind::kState,
        fmt::format("comes to the record of {}: {}", instant_text(record.header.time()),
                    news_text(hand.fields.get(), spot.pipeline)));
  }
}

void Narrator::refreshed(const engine::Spot& spot, std::string_view alert, std::string_view cause,
                         const Record& record) {
  const Arena::Scope scope(arena_);
  const Value fields = steps::fields_of(record, *spot.pipeline.steps[spot.step].input, arena_);
  in_hand(spot).time = record.header.time();
  say(spot, Kind::kRefresh,
      fmt::format("{}, so {} judges the record of {} again: {}", cause, alert,
                  instant_text(record.header.time()), news_text(fields, spot.pipeline)),
      std::string(alert));
}

void Narrator::tested(const engine::Spot& spot, const expr::Finding& finding) {
  if (const auto* rules = work_at<plan::Switch>(spot)) {
    const std::string key = &rules->on_when.test == &finding.condition ? "on_when " : "off_when ";
    say(spot, Kind::kCondition, key + finding_text(finding), std::string(steps::kSwitchLabel));
    entry_.lines.back().of = in_hand(spot).time;
    return;
  }
  const Role role = Role::of(spot, finding.condition);
  if (role.alert == nullptr) {
    say(spot, Kind::kCondition, condition_text(spot, finding));
    return;
  }
  std::string prefix =
      work_at<plan::Alerts>(spot)->alerts.size() > 1 ? role.alert->name + ": " : "";
  if (role.alert->levels.size() > 1) {
    prefix.append(plan::kSeverityNames.at(static_cast<std::size_t>(role.level->severity))) += ' ';
  }
  say(spot, Kind::kCondition, prefix + (role.raises ? "when " : "clear ") + finding_text(finding),
      role.alert->name);
  entry_.lines.back().of = in_hand(spot).time;
}

void Narrator::emitted(const engine::Spot& spot, const Record& record) {
  const Arena::Scope scope(arena_);
  const Value fields = steps::fields_of(record, layout_after(spot), arena_);
  InHand& hand = in_hand(spot);
  last_told_ = record.header.sequence;
  if (work_at<plan::Alerts>(spot) != nullptr) {
    tell_notice(spot, fields);
  } else if (work_at<plan::Switch>(spot) != nullptr) {
    tell_command(spot, fields);
  } else if (work_at<plan::Where>(spot) != nullptr && record.header.has(kFilteredOut)) {
    say(spot, Kind::kHeld, "filters it out, and shows it only to an alert that it may clear");
  } else if (hand.unanswered && hand.sequence == record.header.sequence) {
    const std::string news = news_text(fields, spot.pipeline, hand.fields.get());
    say(spot, Kind::kResult, news.empty() ? "passes it on" : "passes it on with " + news);
  } else {
    say(spot, Kind::kResult,
        "gives " + content_text(fields, spot.pipeline) +
            (record.header.has(kAlertOnly) ? ", only so that an alert can clear" : ""));
  }
  hand.unanswered = false;
}

void Narrator::tell_notice(const engine::Spot& spot, Value notice) {
  const std::string alert = text_in(notice, "alert");
  const bool raised = text_in(notice, "state") == "raised";
  const std::string reminder = text_in(notice, "reminder");
  std::string text = fmt::format("{} {} as {}", reminder.empty() ? "raises" : "reminds of", alert,
                                 text_in(notice, "severity"));
  text = raised ? text : "clears " + alert;
  if (const std::string reason = text_in(notice, "reason"); !reason.empty()) {
    text += " (" + reason + ")";
  }
  if (const Value unheard = notice.member("unheard"); unheard.is(Type::kInt)) {
    text += ", after a wait in which Weir was not listening for " +
            length_text(unheard.as_int() * kSecond);
  }
  if (const std::string message = text_in(notice, "message"); !message.empty()) {
    text += ": " + shortened(message, kLongestPayload);
  }
  const Kind kind = reminder.empty() ? Kind::kRaised : Kind::kState;
  say(spot, raised ? kind : Kind::kCleared, std::move(text), alert);
}

void Narrator::rested(const engine::Spot& spot, steps::StepState& state, steps::Context& context) {
  const bool unanswered = std::exchange(in_hand(spot).unanswered, false);
  if (work_at<plan::Alerts>(spot) != nullptr) {
    tell_alarms(spot, state, context);
    return;
  }
  if (work_at<plan::Switch>(spot) != nullptr) {
    tell_switch(spot, state, context);
    return;
  }
  if (unanswered) {
    say(spot, Kind::kHeld, std::string(silence_text(spot)));
  }
  // A window's results say more than its slices would.
  if (work_at<plan::Aggregate>(spot) == nullptr) {
    tell_state(spot, state, context);
  }
}

void Narrator::tell_alarms(const engine::Spot& spot, steps::StepState& state,
                           steps::Context& context) {
  const std::vector<plan::Alert>& alerts = work_at<plan::Alerts>(spot)->alerts;
  for (std::size_t i = 0; i < alerts.size(); ++i) {
    const steps::Alarm& alarm = *state.alarm(i);
    // The wait for `missing` moves with each record, which is news only if there is no other.
    const Time silence = alerts[i].levels.empty() ? alarm.due().listening : kNever;
    const std::string summary =
        alarm.raised() || alarm.pending() || silence != kNever
            ? fmt::format("{} {} {}", alarm.raised(), alarm.next_deadline(), silence)
            : "";
    if (!is_news(spot, i, summary)) {
      continue;
    }
    std::string description;
    JsonWriter json(description);
    json.begin_object();
    alarm.describe(json, context);
    json.end_object();
    if (const auto parsed = parser_.parse(description, context.arena())) {
      say(spot, alarm.pending() && !alarm.raised() ? Kind::kPending : Kind::kState,
          alerts[i].name + " " + alarm_text(*parsed), alerts[i].name);
    }
  }
}

void Narrator::tell_command(const engine::Spot& spot, Value command) {
  const std::string state = text_in(command, "state");
  const std::string reason = text_in(command, "reason");
  if (reason == "resend") {
    say(spot, Kind::kResult, "repeats that it is " + state);
    return;
  }
  say(spot, Kind::kResult,
      "switches " + state + (reason == "stale" ? ", as no usable record has come" : ""),
      std::string(steps::kSwitchLabel));
}

void Narrator::tell_switch(const engine::Spot& spot, steps::StepState& state,
                           steps::Context& context) {
  // A move has its own line, so only a call that must wait, or stale data, is news.
  const steps::SwitchPositioner& positioner = state.as_switch()->positioner();
  const bool is_plain =
      positioner.wanted() == plan::SwitchPosition::kNone && !positioner.is_stale();
  const std::string summary =
      is_plain ? "" : fmt::format("{} {}", name_of(positioner.wanted()), positioner.is_stale());
  if (is_news(spot, 0, summary) && !is_plain) {
    say(spot, Kind::kState, switch_text(described(state, context)));
  }
}

Value Narrator::described(const steps::StepState& state, steps::Context& context) {
  std::string description;
  JsonWriter json(description);
  json.begin_object();
  state.describe(json, context);
  json.end_object();
  const auto parsed = parser_.parse(description, context.arena());
  return parsed ? *parsed : Value();
}

void Narrator::tell_state(const engine::Spot& spot, const steps::StepState& state,
                          steps::Context& context) {
  const std::string summary = fields_text(members_of(described(state, context)));
  if (is_news(spot, 0, summary) && !summary.empty()) {
    say(spot, Kind::kState, "now holds " + summary);
  }
}

void Narrator::dropped(std::string_view origin, Drop reason, std::string_view topic,
                       std::string_view cause, Time now) {
  Line line{.kind = Kind::kDropped, .text = drop_text(reason, cause)};
  if (pipeline_ == origin) {
    hands_[{pipeline_, step_}].unanswered = false;
    say(pipeline_, key_, now, std::move(line));
  } else if (focus_.reads_source(origin) && (topic.empty() || focus_.concerns(topic))) {
    flush();
    say(std::string(origin), shortened(std::string(topic), kLongestPayload), now, std::move(line));
  }
}

void Narrator::published(const engine::Publication& publication) {
  if (pipeline_ == publication.origin && !publication.is_announcement) {
    say(pipeline_, key_, publication.at.wall,
        {.kind = Kind::kPublished,
         .text = "sent to " + shortened(std::string(publication.topic), kLongestPayload)});
  }
}

}  // namespace weir::explain
