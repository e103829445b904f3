#include "plan/alert.h"

#include <algorithm>
#include <set>

#include "base/check.h"
#include "base/text.h"
#include "base/time_text.h"
#include "expr/operators.h"

namespace weir::plan {
namespace {

// What is watched, but not how closely: a new threshold or wait keeps a raised alert raised.
Fingerprint meaning_of(const Alert& alert, const Stream& stream) {
  std::set<std::string> fields;
  for (const AlertLevel& level : alert.levels) {
    fields.insert(level.when.fields().begin(), level.when.fields().end());
  }
  Fingerprint meaning = stream.meaning.with("alert").with(alert.name);
  for (const std::string& field : fields) {
    meaning = meaning.with(stream.layout->meaning(field));
  }
  return meaning;
}

Fingerprint conditions_of(const AlertLevel& level) {
  return level.when.meaning().with(level.clear ? level.clear->meaning() : Fingerprint());
}

std::optional<Duration> duration_in(Value value) {
  std::optional<Duration> duration = expr::duration_of(value);
  if (!duration && value.is(Type::kText)) {
    const Result<Duration> spelt = parse_duration(value.as_text());
    duration = spelt ? std::optional(*spelt) : std::nullopt;
  }
  const bool is_wait = duration && *duration >= 0 && !value.is(Type::kBool);
  return is_wait ? std::optional(std::min(*duration, kLongestDuration)) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> read_setting(AlertSetting::Kind kind, Value value) {
  using Kind = AlertSetting::Kind;
  if (kind == Kind::kSeverity) {
    const std::string name = value.is(Type::kText) ? to_lower(trim(value.as_text())) : "";
    const auto* found = std::ranges::find(kSeverityNames, name);
    return found == kSeverityNames.end()
               ? std::nullopt
               : std::optional<std::int64_t>(found - kSeverityNames.begin());
  }
  const std::optional<Duration> duration = duration_in(value);
  if (!duration || kind == Kind::kFor || kind == Kind::kClearFor) {
    return duration;
  }
  if (*duration == 0) {
    return std::nullopt;
  }
  // The value may come from a payload, which must not be able to flood the outputs.
  return kind == Kind::kRepeat ? std::max(*duration, kSecond) : *duration;
}

const AlertSetting* Alert::find_computed(AlertSetting::Kind kind, std::size_t level) const {
  const auto found = std::ranges::find_if(computed, [&](const AlertSetting& setting) {
    return setting.kind == kind && setting.level == level;
  });
  return found == computed.end() ? nullptr : &*found;
}

bool Alert::has_conditions_of(const Alert& other) const {
  return std::ranges::equal(levels, other.levels, {}, conditions_of, conditions_of);
}

Alerts compile_alerts(std::vector<Alert> alerts, Stream& stream) {
  Alerts step{.alerts = std::move(alerts)};
  for (Alert& alert : step.alerts) {
    alert.meaning = meaning_of(alert, stream);
  }
  for (const std::string& name : stream.key) {
    const std::optional<Slot> slot = stream.layout->read(name);
    check(slot.has_value(), "a stream lacks a field of its key");
    step.key_slots.push_back(*slot);
  }
  stream.meaning = stream.meaning.with("notices");
  stream.reshape();
  for (const std::string_view name : kNoticeFields) {
    stream.layout->write(name, stream.meaning.with(name));
  }
  step.output = stream.layout;
  return step;
}

}  // namespace weir::plan
