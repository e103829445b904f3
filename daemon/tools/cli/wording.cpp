#include "cli/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/time_text.h"
#include "base/value_text.h"

namespace weir::cli {

double number_in(Value object, std::string_view name) {
  const Value value = object.member(name);
  return value.is_number() ? value.number() : 0;
}

std::string size_text(Value bytes) {
  constexpr auto kUnits = std::to_array<std::string_view>({"B", "KiB", "MiB", "GiB", "TiB"});
  if (!bytes.is_number()) {
    return "";
  }
  double size = bytes.number();
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) {
    size /= 1024;
  }
  return fmt::format("{:.{}f} {}", size, unit == 0 ? 0 : 1, kUnits.at(unit));
}

std::string rate_text(Value rate) {
  if (!rate.is_number()) {
    return "";
  }
  const double number = rate.number();
  const int decimals = number < 1 ? 2 : 1;
  return fmt::format("{:.{}f}", number, number == 0 || number >= 100 ? 0 : decimals);
}

std::string span_text(Value seconds) {
  if (!seconds.is_number()) {
    return "";
  }
  const Duration span =
      static_cast<Duration>(std::clamp(seconds.number(), 0.0, to_seconds(kLongestDuration))) *
      kSecond;
  const Duration below_a_day = span >= kHour ? kMinute : kSecond;
  const Duration grain = span >= kDay ? kHour : below_a_day;
  return span == 0 ? "0s" : format_duration(span - (span % grain));
}

std::string time_text(Value time) {
  if (!time.is(Type::kText)) {
    return "";
  }
  const std::size_t fraction = time.as_text().find('.');
  return std::string(time.as_text().substr(0, fraction)) +
         (fraction == std::string_view::npos ? "" : "Z");
}

std::string pairs_text(Value map) {
  std::string text;
  for (const Member& member : members_of(map)) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", member.name, to_text(member.value));
  }
  return text;
}

std::string who_and_why(Value action) {
  const std::string why = text_in(action, "why");
  return "by " + text_in(action, "by") + (why.empty() ? "" : " (" + why + ")");
}

Tone severity_tone(Value alarm) {
  const std::string severity = text_in(alarm, "severity");
  const Tone lesser = severity == "warning" ? Tone::kWarning : Tone::kPlain;
  return severity == "critical" ? Tone::kBad : lesser;
}

}  // namespace weir::cli
