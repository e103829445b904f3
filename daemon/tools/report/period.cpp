#include "report/period.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "base/time_text.h"

namespace weir::report {
namespace {

// From TZ, or else from what /etc/localtime points at.
TimeZone zone_of_this_machine() {
  constexpr std::string_view kDatabase = "zoneinfo/";
  const char* variable = std::getenv("TZ");  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  std::error_code no_link;
  std::string name = variable != nullptr
                         ? variable
                         : std::filesystem::read_symlink("/etc/localtime", no_link).string();
  if (const std::size_t found = name.find(kDatabase); found != std::string::npos) {
    name.erase(0, found + kDatabase.size());
  }
  return TimeZone::find(name.starts_with(':') ? name.substr(1) : name).value_or(TimeZone());
}

Result<Time> read_bound(std::string_view option, const std::string& text, TimeZone zone, Time now) {
  if (const Result<Duration> ago = parse_duration(text)) {
    return now - *ago;
  }
  // A bare number is more likely a duration without its unit than an epoch time.
  const bool is_bare = text.find_first_not_of("0123456789.") == std::string::npos;
  if (const auto time = read_time(Value::text(text), {.zone = zone}); time && !is_bare) {
    return time->time;
  }
  return Error{fmt::format(
      "--{} needs a duration such as 7d, a date such as 2027-01-31, or a date and a time", option)};
}

Result<std::pair<Time, Time>> read_month(const std::string& text, TimeZone zone) {
  const bool has_shape = text.size() == 7 && text[4] == '-';
  const auto first = has_shape ? read_time(Value::text(text + "-01T00:00:00Z")) : std::nullopt;
  if (!first) {
    return Error{"--month needs a year and a month, such as 2027-01"};
  }
  const CivilTime day = TimeZone().local(first->time).civil;
  return std::pair(zone.instants(day).earlier, zone.instants({day.year, day.month + 1}).earlier);
}

Result<std::pair<Time, Time>> read_bounds(const PeriodText& text, TimeZone zone, Time now) {
  if (!text.month.empty()) {
    if (!text.since.empty() || !text.until.empty()) {
      return Error{"give either --month, or --since and --until"};
    }
    return read_month(text.month, zone);
  }
  if (text.since.empty()) {
    return Error{"give --since, such as 7d or 2027-01-01, or --month, such as 2027-01"};
  }
  const Result<Time> since = read_bound("since", text.since, zone, now);
  const Result<Time> until = text.until.empty() ? now : read_bound("until", text.until, zone, now);
  if (!since || !until) {
    return (since ? until : since).error();
  }
  return std::pair(*since, *until);
}

}  // namespace

Result<Period> Period::read(const PeriodText& text, Time now) {
  const std::optional<TimeZone> zone =
      text.timezone.empty() ? zone_of_this_machine() : TimeZone::find(text.timezone);
  if (!zone) {
    return Error{fmt::format("--timezone: '{}' is no time zone; write one such as Europe/Berlin",
                             printable(text.timezone))};
  }
  const auto bounds = read_bounds(text, *zone, now);
  if (!bounds) {
    return bounds.error();
  }
  const auto [since, until] = *bounds;
  if (since >= std::min(until, now)) {
    return Error{since >= now ? "that period has not begun yet" : "--until must be after --since"};
  }
  if (std::cmp_greater((std::min(until, now) - since) / kDay, kMostDays)) {
    return Error{fmt::format("a period may have at most {} days", kMostDays)};
  }
  return Period(since, std::min(until, now), *zone);
}

Period::Period(Time since, Time until, TimeZone zone) : since_(since), until_(until), zone_(zone) {
  const CivilTime first = zone.local(since).civil;
  for (int day = first.day; day_starts_.empty() || day_starts_.back() < until; ++day) {
    const Time start = zone.instants({first.year, first.month, day}).earlier;
    if (day_starts_.empty() || start > day_starts_.back()) {  // A zone can skip a whole day.
      day_starts_.push_back(start);
    }
  }
}

std::optional<std::size_t> Period::day_of(Time time) const {
  const auto next = std::ranges::upper_bound(day_starts_, time);
  if (next == day_starts_.begin() || next == day_starts_.end()) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(next - day_starts_.begin()) - 1;
}

std::string Period::date_text(Time time) const {
  const CivilTime at = zone_.local(time).civil;
  return fmt::format("{:04}-{:02}-{:02}", at.year, at.month, at.day);
}

std::string Period::clock_text(Time time) const {
  const CivilTime at = zone_.local(time).civil;
  return fmt::format("{:02}:{:02}:{:02}", at.hour, at.minute, at.second);
}

std::string Period::time_text(Time time) const { return date_text(time) + " " + clock_text(time); }

std::string Period::exact_text(Time time) const {
  const Duration minutes = zone_.local(time).utc_offset / kMinute;
  return fmt::format("{}T{}{}{:02}:{:02}", date_text(time), clock_text(time),
                     minutes < 0 ? '-' : '+', std::abs(minutes) / 60, std::abs(minutes) % 60);
}

}  // namespace weir::report
