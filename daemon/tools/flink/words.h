// How Flink SQL spells names, text, types and durations.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace weir::flink {

enum class SqlType : std::uint8_t { kUnknown, kBool, kInt, kDouble, kText, kTime };

// The time attribute of every table and sub-query.
inline constexpr std::string_view kTime = "weir_time";

std::string name_of(std::string_view name);
std::string text_of(std::string_view text);
std::string_view type_name(SqlType type);
// Rounded up to Flink's milliseconds. Not negative.
std::string interval_of(Duration duration);
// `time`, moved by a duration of either sign.
std::string moved(std::string_view time, Duration by);

}  // namespace weir::flink
