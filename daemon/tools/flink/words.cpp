#include "flink/words.h"

#include <fmt/core.h>

#include <array>
#include <utility>

namespace weir::flink {
namespace {

std::string between(char quote, std::string_view text) {
  std::string quoted(1, quote);
  for (const char c : text) {
    quoted.append(c == quote ? 2 : 1, c);
  }
  return quoted + quote;
}

}  // namespace

std::string name_of(std::string_view name) { return between('`', name); }

std::string text_of(std::string_view text) { return between('\'', text); }

std::string_view type_name(SqlType type) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"STRING", "BOOLEAN", "BIGINT", "DOUBLE", "STRING", "TIMESTAMP_LTZ(3)"});
  return kNames.at(static_cast<std::size_t>(type));
}

std::string interval_of(Duration duration) {
  constexpr Duration kTwoDigits = 100;
  for (const auto& [unit, name] : {std::pair(kSecond, "SECOND"), std::pair(kMinute, "MINUTE"),
                                   std::pair(kHour, "HOUR"), std::pair(kDay, "DAY")}) {
    if (duration % unit == 0 && duration / unit < kTwoDigits) {
      return fmt::format("INTERVAL '{}' {}", duration / unit, name);
    }
  }
  const Duration whole = (duration + kMillisecond - 1) / kMillisecond * kMillisecond;
  return fmt::format("INTERVAL '{} {:02}:{:02}:{:02}.{:03}' DAY{} TO SECOND", whole / kDay,
                     whole % kDay / kHour, whole % kHour / kMinute, whole % kMinute / kSecond,
                     whole % kSecond / kMillisecond, whole / kDay < kTwoDigits ? "" : "(3)");
}

std::string moved(std::string_view time, Duration by) {
  if (by == 0) {
    return std::string(time);
  }
  return fmt::format("({} {} {})", time, by < 0 ? '-' : '+', interval_of(by < 0 ? -by : by));
}

}  // namespace weir::flink
