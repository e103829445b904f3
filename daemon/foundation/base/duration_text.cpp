#include <array>
#include <cmath>

#include "base/scanner.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"

namespace weir {
namespace {

struct DurationUnit {
  Duration length;
  std::string_view symbol;
  std::string_view word;
  std::string_view short_word;
};

constexpr auto kDurationUnits = std::to_array<DurationUnit>({
    {7 * kDay, "w", "week", "wk"},
    {kDay, "d", "day", "day"},
    {kHour, "h", "hour", "hr"},
    {kMinute, "m", "minute", "min"},
    {kSecond, "s", "second", "sec"},
    {kMillisecond, "ms", "millisecond", "msec"},
    {1, "us", "microsecond", "usec"},
});

// Symbols are lower case only: `1M` could be meant as a month.
std::optional<Duration> unit_length(std::string_view name) {
  std::string word = to_lower(name);
  if (word.ends_with('s')) {
    word.pop_back();
  }
  for (const DurationUnit& unit : kDurationUnits) {
    if (name == unit.symbol || word == unit.word || word == unit.short_word) {
      return unit.length;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string format_duration(Duration duration) {
  if (duration == 0) {
    return "0s";
  }
  std::string text = duration < 0 ? "-" : "";
  for (const DurationUnit& unit : std::span(kDurationUnits).subspan(1)) {
    if (const std::int64_t count = duration / unit.length; count != 0) {
      text.append(std::to_string(std::abs(count))).append(unit.symbol);
      duration %= unit.length;
    }
  }
  return text;
}

Result<Duration> parse_duration(std::string_view text) {
  text = trim(text);
  const auto refuse = [&](const std::string& why) {
    return Error{"'" + printable(text, 40) + "' " + why};
  };
  if (const Value bare = parse_number(text); bare.is_number()) {
    if (bare.number() == 0) {
      return Duration{0};
    }
    return refuse("needs a unit, such as " + printable(text, 40) + "s");
  }
  Scanner scanner(text);
  Duration total = 0;
  do {
    std::string number(scanner.digits());
    if (scanner.skip(".")) {
      number.append(".").append(scanner.digits());
    }
    const Value count = parse_number(number);
    scanner.skip_spaces();
    const std::optional<Duration> unit = unit_length(scanner.letters());
    scanner.skip_spaces();
    if (count.is_null() || !unit) {
      return refuse("is not a duration such as 250ms, 30s, 5m, 1h30m or 7d");
    }
    const double part = count.number() * static_cast<double>(*unit);
    if (part > static_cast<double>(kLongestDuration - total)) {
      return refuse("is longer than 100 years");
    }
    total += std::llround(part);
  } while (!scanner.at_end());
  return total;
}

}  // namespace weir
