// A timetable's entries as people write them.
#include <fmt/core.h>

#include <array>
#include <optional>

#include "base/scanner.h"
#include "base/text.h"
#include "plan/timetable.h"

namespace weir::plan {
namespace {

constexpr auto kWeekdayNames = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
constexpr std::size_t kShortNameLength = 3;

// Passes over the `-` or `..` between the ends of a range.
bool skip_range_mark(Scanner& in) {
  Scanner ahead = in;
  ahead.skip_spaces();
  if (!ahead.skip("-") && !(ahead.skip(".") && ahead.skip("."))) {
    return false;
  }
  ahead.skip_spaces();
  in = ahead;
  return true;
}

// Monday is 0.
std::optional<std::size_t> scan_weekday(Scanner& in) {
  const std::string word = to_lower(in.letters());
  for (std::size_t day = 0; day < kWeekdayNames.size(); ++day) {
    if (word.size() >= kShortNameLength && kWeekdayNames[day].starts_with(word)) {
      return day;
    }
  }
  return std::nullopt;
}

// Gives its midnight.
std::optional<Time> scan_date(Scanner& in) {
  const int year = in.number(4, 4).value_or(0);
  const int month = in.skip("-") ? in.number(2, 2).value_or(0) : 0;
  const int day = in.skip("-") ? in.number(2, 2).value_or(0) : 0;
  if (year == 0 || month == 0 || day == 0) {
    return std::nullopt;
  }
  const TimeZone utc;
  const Time midnight = utc.instants({year, month, day}).earlier;
  const CivilTime carried = utc.local(midnight).civil;
  return carried.month == month && carried.day == day ? std::optional(midnight) : std::nullopt;
}

std::optional<Duration> scan_time_of_day(Scanner& in) {
  constexpr int kOutOfRange = 99;
  const int hour = in.number(1, 2).value_or(kOutOfRange);
  const int minute = in.skip(":") ? in.number(2, 2).value_or(kOutOfRange) : kOutOfRange;
  const int second = in.skip(":") ? in.number(2, 2).value_or(kOutOfRange) : 0;
  if (minute >= 60 || second >= 60) {
    return std::nullopt;
  }
  const Duration time = (hour * kHour) + (minute * kMinute) + (second * kSecond);
  return time <= kDay ? std::optional(time) : std::nullopt;
}

Status scan_weekdays(Scanner& in, TimetableEntry& entry) {
  const std::optional<std::size_t> first = scan_weekday(in);
  const std::optional<std::size_t> last = skip_range_mark(in) ? scan_weekday(in) : first;
  if (!first || !last) {
    return Error{"the weekdays are mon, tue, wed, thu, fri, sat and sun"};
  }
  unsigned days = 1U << *last;
  for (std::size_t day = *first; day != *last; day = (day + 1) % kWeekdayNames.size()) {
    days |= 1U << day;
  }
  entry.weekdays = static_cast<std::uint8_t>(days);
  return {};
}

// Leaves the midnights of the first and the last day in `begin` and `end`.
Status scan_dates(Scanner& in, TimetableEntry& entry) {
  const std::optional<Time> first = scan_date(in);
  const std::optional<Time> last = skip_range_mark(in) ? scan_date(in) : first;
  if (!first || !last) {
    return Error{"a date is written 2026-12-24, and must be in the calendar"};
  }
  if (*last < *first) {
    return Error{"its last date is before its first"};
  }
  entry.begin = *first;
  entry.end = *last;
  return {};
}

Status scan_days(Scanner& in, TimetableEntry& entry) {
  if (!Scanner(in).letters().empty()) {
    return scan_weekdays(in, entry);
  }
  Scanner ahead = in;
  return ahead.digits().size() == 4 && ahead.skip("-") ? scan_dates(in, entry) : Status();
}

Status scan_hours(Scanner& in, TimetableEntry& entry) {
  const std::optional<Duration> from = scan_time_of_day(in);
  const std::optional<Duration> until = skip_range_mark(in) ? scan_time_of_day(in) : std::nullopt;
  if (!from || !until || *from == kDay || !in.at_end()) {
    return Error{"write days, hours, or both, as in `mon-fri 07:00-20:00` or `2026-12-24`"};
  }
  entry.from = *from;
  entry.length = *until - *from + (*until > *from ? 0 : kDay);
  return {};
}

}  // namespace

Result<TimetableEntry> parse_timetable_entry(std::string_view text) {
  TimetableEntry entry;
  Scanner in(trim(text));
  const bool is_empty = in.at_end();
  Status status = scan_days(in, entry);
  in.skip_spaces();
  if (status && (is_empty || !in.at_end())) {
    status = scan_hours(in, entry);
  }
  if (!status) {
    return Error{fmt::format("`{}` is no entry of a schedule: {}", printable(text, 60),
                             status.error().message)};
  }
  if (entry.has_dates()) {
    entry.begin += entry.from;
    entry.end += entry.from + entry.length;
  }
  return entry;
}

std::string Timetable::weekly_text(Time time) {
  const TimeZone::Local local = TimeZone().local(time);
  const std::string_view day = kWeekdayNames.at(static_cast<std::size_t>(local.weekday - 1));
  return fmt::format("{} {:02}:{:02}", day.substr(0, kShortNameLength), local.civil.hour,
                     local.civil.minute);
}

}  // namespace weir::plan
