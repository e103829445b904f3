#include "plan/alert.h"

#include <algorithm>

#include "base/text.h"
#include "base/time_text.h"
#include "expr/operators.h"

namespace weir::plan {
namespace {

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

}  // namespace weir::plan
