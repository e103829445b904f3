// Times and durations as people and devices write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "base/time_zone.h"
#include "base/value.h"

namespace weir {

// RFC 3339 in UTC, with three or six decimals only when there is a fraction.
void append_time(std::string& out, Time time);
std::string format_time(Time time);

// The shortest spelling that `parse_duration` reads back, such as `1h30m`.
std::string format_duration(Duration duration);

// `250ms`, `1h30m`, `10 minutes` or `0`. Never negative, and at most kLongestDuration.
Result<Duration> parse_duration(std::string_view text);

// What a number counts. kAuto tells the four epoch units apart by size. kExcel is a spreadsheet's
// date: days of local time since 30 December 1899.
enum class TimeUnit : std::uint8_t { kAuto, kSeconds, kMillis, kMicros, kNanos, kExcel };

// The unit that kAuto takes a number of this size to count.
TimeUnit epoch_unit_of(double number);

// How to read 01/02/2026. kAuto reads such a date only if it can mean one day alone.
// kYearFirst is for 26/01/31; a year of four digits is read wherever it stands.
enum class DateOrder : std::uint8_t { kAuto, kDayFirst, kMonthFirst, kYearFirst };

struct TimeRules {
  TimeUnit unit = TimeUnit::kAuto;
  TimeZone zone;  // For text that names none.
  Time near = 0;  // Picks between the two readings of a repeated local hour.
  DateOrder date_order = DateOrder::kAuto;
};

struct TimeReading {
  Time time = 0;
  bool zone_assumed = false;
};

// Reads a time value, an epoch number (also as text), RFC 3339 or another usual spelling.
std::optional<TimeReading> read_time(Value value, const TimeRules& rules = {});

// Whether `value` is a time that only lacks a DateOrder.
bool needs_date_order(Value value);

}  // namespace weir
