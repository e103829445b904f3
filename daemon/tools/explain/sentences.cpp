#include "explain/sentences.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/time_text.h"
#include "base/value_text.h"
#include "explain/words.h"

namespace weir::explain {
namespace {

constexpr std::size_t kLongestCondition = 400;

bool mentions_number(const expr::Node& node, double magnitude) {
  const Value value = node.value.get();
  return (value.is_number() && std::abs(value.number()) == magnitude) ||
         std::ranges::any_of(node.operands, [&](const expr::Node& operand) {
           return mentions_number(operand, magnitude);
         });
}

// Rounded, unless it would then look equal to a threshold that it is not equal to.
Value as_shown(Value value, const expr::Node& condition) {
  if (!value.is(Type::kDouble)) {
    return value;
  }
  const Value rounded = parse_number(value_text(value));
  const bool misleads =
      rounded.number() != value.number() && mentions_number(condition, std::abs(rounded.number()));
  return misleads ? value : rounded;
}

void fill_in(expr::Node& node, const expr::Finding& finding) {
  for (std::size_t i = 0; i < finding.terms.size(); ++i) {
    const expr::Node& term = finding.terms[i];
    if (term.kind == node.kind && term.name == node.name &&
        expr::to_text(term) == expr::to_text(node)) {
      node = {.value = KeptValue(as_shown(finding.values[i], finding.syntax))};
      return;
    }
  }
  for (expr::Node& operand : node.operands) {
    fill_in(operand, finding);
  }
}

std::string unknown_because(const expr::Finding& finding) {
  std::set<std::string> empty;
  for (std::size_t i = 0; i < finding.terms.size(); ++i) {
    if (finding.values[i].is_null()) {
      empty.insert(expr::to_text(finding.terms[i]));
    }
  }
  return empty.empty() ? "as these values cannot be compared"
                       : fmt::format("as there is no value for `{}`", fmt::join(empty, "` or `"));
}

std::string time_in(Value object, std::string_view name) {
  const std::optional<TimeReading> reading = read_time(object.member(name));
  return reading ? instant_text(reading->time) : "";
}

std::string action_text(Value action) {
  const std::string why = text_in(action, "why");
  return "by " + text_in(action, "by") + (why.empty() ? "" : " (" + why + ")");
}

std::string standing_text(Value alarm) {
  const std::string state = text_in(alarm, "state");
  const std::string raises_at = time_in(alarm, "raises_at");
  if (state == "pending") {
    return fmt::format("is pending: it is raised at {} unless its condition turns false",
                       raises_at);
  }
  if (state != "raised") {
    return state == "cleared" ? "is not raised: it cleared at " + time_in(alarm, "time")
                              : "is not raised";
  }
  std::string text = fmt::format("is raised as {}", text_in(alarm, "severity"));
  text += text_in(alarm, "reason") == "no_data" ? ": no data is coming, and the trouble began at "
                                                : ": its condition began at ";
  text += time_in(alarm, "since");
  if (!raises_at.empty()) {
    text += "; its next level is due at " + raises_at;
  }
  if (const std::string clears_at = time_in(alarm, "clears_at"); !clears_at.empty()) {
    text += "; it clears at " + clears_at + " if nothing changes";
  }
  return text;
}

std::string_view usual_cause(Drop reason) {
  switch (reason) {
    case Drop::kDuplicate:
      return "`dedupe` has seen it before";
    case Drop::kLate:
      return "the step had already passed its time; `delay` or `lateness` would wait for it";
    case Drop::kPartlyLate:
      return "some of its windows had closed";
    case Drop::kMemory:
      return "limits.memory has no room for it";
    default:
      return "";
  }
}

}  // namespace

std::string finding_text(const expr::Finding& finding) {
  expr::Node filled = finding.syntax;
  fill_in(filled, finding);
  const std::string condition = shortened(finding.condition.text(), kLongestCondition);
  const std::string values = shortened(expr::to_text(filled), kLongestCondition);
  if (finding.truth == expr::Truth::kUnknown) {
    return fmt::format("`{}` is unknown, {}: {}", condition, unknown_because(finding), values);
  }
  return fmt::format("`{}` is {}: {}", condition, finding.truth == expr::Truth::kTrue, values);
}

std::string alarm_text(Value alarm) {
  std::string text = standing_text(alarm);
  if (!alarm.member("internal").is_null()) {
    text += "; it is internal, and gives no notice";
  } else if (text_in(alarm, "state") == "raised" &&
             alarm.member("announced") == Value::boolean(false)) {
    text += "; this has not been announced";
  }
  if (!alarm.member("in_band").is_null()) {
    text += "; it was held back, and stays so until `when` is true again";
  }
  if (!alarm.member("suspended").is_null()) {
    text += "; its wait cannot end while the condition is unknown";
  }
  if (const std::string schedule = text_in(alarm, "schedule"); !schedule.empty()) {
    text += "; the schedule " + schedule + " holds it back";
  } else if (!alarm.member("inhibited").is_null()) {
    text += "; an alert in its `unless` holds it back";
  }
  if (const Value shelved = alarm.member("shelved"); !shelved.is_null()) {
    text += fmt::format("; shelved {} until {}", action_text(shelved), time_in(shelved, "until"));
  }
  for (const Value planned : items_of(alarm.member("planned_shelves"))) {
    text += fmt::format("; to be shelved {} from {} until {}", action_text(planned),
                        time_in(planned, "from"), time_in(planned, "until"));
  }
  if (const Value acknowledged = alarm.member("acknowledged"); !acknowledged.is_null()) {
    text += "; acknowledged " + action_text(acknowledged);
  }
  if (const std::string at = time_in(alarm, "reminds_at"); !at.empty()) {
    text += "; the next reminder is due at " + at;
  }
  if (!alarm.member("listening").is_null()) {
    text += "; no silence is counted while the pipeline is stopped or cut off from a broker";
  } else if (const std::string at = time_in(alarm, "no_data_at"); !at.empty()) {
    text += "; with no more data it reports no_data at " + at;
  }
  return text;
}

std::string switch_text(Value state) {
  const std::string position = text_in(state, "position");
  std::string text = "has no position yet";
  if (position == "on" || position == "off") {
    text =
        fmt::format("is {} since {}, {}", position, time_in(state, "since"),
                    text_in(state, "reason") == "stale" ? "as its fallback" : "by its condition");
  }
  if (const std::string since = time_in(state, "stale_since"); !since.empty()) {
    text += "; its data has been stale since " + since + ", and only a usable record ends that";
  }
  if (const std::string wants = text_in(state, "wants"); !wants.empty()) {
    text += fmt::format("; it goes {} at {}, when `min_{}` is over, if nothing changes", wants,
                        time_in(state, "moves_at"), position);
  }
  if (const std::string at = time_in(state, "stale_at"); !at.empty()) {
    text += "; with no more data it takes its fallback at " + at;
  }
  if (const std::string at = time_in(state, "resends_at"); !at.empty()) {
    text += "; it repeats its position at " + at;
  }
  return text;
}

std::string drop_text(Drop reason, std::string_view cause) {
  cause = cause.empty() ? usual_cause(reason) : cause;
  return fmt::format("{} {}{}{}", is_kept(reason) ? "kept, but counted as" : "dropped as",
                     name_of(reason), cause.empty() ? "" : ": ", cause);
}

}  // namespace weir::explain
