#include "expr/calendar.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iterator>
#include <span>

#include "base/scanner.h"
#include "base/text.h"

namespace weir::expr {
namespace {

// Finest first.
enum class Unit : std::uint8_t { kSecond, kMinute, kHour, kDay, kWeek, kMonth, kQuarter, kYear };

constexpr auto kUnitNames = std::to_array<std::string_view>(
    {"second", "minute", "hour", "day", "week", "month", "quarter", "year"});
constexpr auto kMonthNames = std::to_array<std::string_view>(
    {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"});
constexpr auto kDayNames =
    std::to_array<std::string_view>({"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"});

// The letters that stand for a plain number of a CivilTime.
struct CivilPart {
  char letter;
  int CivilTime::* field;
  int digits;
};

constexpr auto kCivilParts = std::to_array<CivilPart>({
    {'Y', &CivilTime::year, 4},
    {'m', &CivilTime::month, 2},
    {'d', &CivilTime::day, 2},
    {'H', &CivilTime::hour, 2},
    {'M', &CivilTime::minute, 2},
    {'S', &CivilTime::second, 2},
});

std::optional<std::size_t> index_of_name(std::span<const std::string_view> names,
                                         std::string_view name) {
  const auto found = std::ranges::find_if(
      names, [&](std::string_view known) { return equal_ignoring_case(known, name); });
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

// Calls `visit(letter, true)` for each `%letter`, and `visit(character, false)` for the rest.
template <typename Visit>
void walk_pattern(std::string_view pattern, const Visit& visit) {
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      visit(pattern[i], false);
      continue;
    }
    const char letter = ++i < pattern.size() ? pattern[i] : ' ';
    if (letter == 'F' || letter == 'T') {
      walk_pattern(letter == 'F' ? "%Y-%m-%d" : "%H:%M:%S", visit);
    } else {
      visit(letter, letter != '%');
    }
  }
}

void append_padded(std::string& out, std::int64_t number, int digits) {
  fmt::format_to(std::back_inserter(out), "{:0{}}", number, digits);
}

void append_part(std::string& out, char letter, Time time, const TimeZone::Local& local) {
  switch (letter) {
    case 'y':
      append_padded(out, local.civil.year % 100, 2);
      break;
    case 'b':
      out += kMonthNames[local.civil.month - 1];
      break;
    case 'a':
      out += kDayNames[local.weekday - 1];
      break;
    case 'f':
      append_padded(out, time - (floor_div(time, kSecond) * kSecond), 6);
      break;
    case 'z':
      out += local.utc_offset < 0 ? '-' : '+';
      append_padded(out, std::abs(local.utc_offset) / kHour, 2);
      append_padded(out, std::abs(local.utc_offset) % kHour / kMinute, 2);
      break;
    default:
      const auto part = std::ranges::find(kCivilParts, letter, &CivilPart::letter);
      append_padded(out, local.civil.*part->field, part->digits);
  }
}

class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : in_(text) {}

  void expect(char character) { ok_ = accept(character) && ok_; }

  void part(char letter) {
    switch (letter) {
      case 'y':
        civil_.year = 2000 + number(2, 2);
        break;
      case 'b':
        civil_.month = name(kMonthNames) + 1;
        break;
      case 'a':
        name(kDayNames);
        break;
      case 'f':
        fraction();
        break;
      case 'z':
        offset();
        break;
      default:
        const auto known = std::ranges::find(kCivilParts, letter, &CivilPart::letter);
        civil_.*known->field = number(letter == 'Y' ? 4 : 1, known->digits);
    }
  }

  std::optional<Time> finish(const TimeZone& zone, Time near) const {
    const std::optional<Time> time = civil_instant(civil_, offset_ ? TimeZone() : zone, near);
    if (!ok_ || !in_.at_end() || !time) {
      return std::nullopt;
    }
    return *time + fraction_ - offset_.value_or(0);
  }

 private:
  bool accept(char character) { return in_.skip({&character, 1}); }

  int number(std::size_t least_digits, std::size_t most_digits) {
    const std::optional<int> value = in_.number(least_digits, most_digits);
    ok_ = ok_ && value.has_value();
    return value.value_or(0);
  }

  int name(std::span<const std::string_view> names) {
    const std::optional<std::size_t> index = index_of_name(names, in_.take(3));
    ok_ = ok_ && index.has_value();
    return static_cast<int>(index.value_or(0));
  }

  void fraction() {
    const std::size_t before = in_.left();
    Duration nanoseconds = number(1, 9);
    for (std::size_t digits = before - in_.left(); digits < 9; ++digits) {
      nanoseconds *= 10;
    }
    fraction_ = nanoseconds / 1000;
  }

  void offset() {
    if (accept('Z')) {
      offset_ = 0;
      return;
    }
    const bool west = accept('-');
    ok_ = ok_ && (west || accept('+'));
    const int hours = number(2, 2);
    const int minutes = number(accept(':') ? 2 : 0, 2);
    ok_ = ok_ && hours < 24 && minutes < 60;
    offset_ = ((hours * kHour) + (minutes * kMinute)) * (west ? -1 : 1);
  }

  Scanner in_;
  CivilTime civil_;
  Duration fraction_ = 0;
  std::optional<Duration> offset_;
  bool ok_ = true;
};

}  // namespace

Status check_calendar_unit(std::string_view unit) {
  if (!index_of_name(kUnitNames, unit)) {
    return Error{"unknown unit `" + printable(unit) +
                 "`; there are second, minute, hour, day, week, month, quarter and year"};
  }
  return {};
}

Time start_of(std::string_view unit, Time time, const TimeZone& zone) {
  const auto wanted = static_cast<Unit>(*index_of_name(kUnitNames, unit));
  const TimeZone::Local local = zone.local(time);
  CivilTime start = local.civil;
  start.second = wanted > Unit::kSecond ? 0 : start.second;
  start.minute = wanted > Unit::kMinute ? 0 : start.minute;
  start.hour = wanted > Unit::kHour ? 0 : start.hour;
  start.day = wanted > Unit::kWeek ? 1 : start.day;
  start.day -= wanted == Unit::kWeek ? local.weekday - 1 : 0;
  start.month -= wanted == Unit::kQuarter ? (start.month - 1) % 3 : 0;
  start.month = wanted == Unit::kYear ? 1 : start.month;
  // A repeated hour is two hours, but a day whose midnight comes twice is one day.
  const TimeZone::Instants instants = zone.instants(start);
  return wanted <= Unit::kHour && instants.later <= time ? instants.later : instants.earlier;
}

std::optional<Time> civil_instant(const CivilTime& civil, const TimeZone& zone, Time near) {
  const CivilTime carried = TimeZone().local(TimeZone().instants(civil).earlier).civil;
  if (std::ranges::any_of(kCivilParts, [&](const CivilPart& part) {
        return carried.*part.field != civil.*part.field;
      })) {
    return std::nullopt;
  }
  const auto [earlier, later] = zone.instants(civil);
  return near - earlier <= later - near ? earlier : later;
}

Status check_time_pattern(std::string_view pattern) {
  Status status;
  walk_pattern(pattern, [&](char letter, bool special) {
    if (special && std::string_view("YymbdaHMSfz").find(letter) == std::string_view::npos) {
      status = Error{"a time pattern cannot hold `%" + printable({&letter, 1}) +
                     "`; there are %Y %y %m %b %d %a %H %M %S %f %z %F %T and %%"};
    }
  });
  return status;
}

void append_time_as(std::string& out, Time time, std::string_view pattern, const TimeZone& zone) {
  const TimeZone::Local local = zone.local(time);
  walk_pattern(pattern, [&](char letter, bool special) {
    if (special) {
      append_part(out, letter, time, local);
    } else {
      out += letter;
    }
  });
}

std::optional<Time> read_time_as(std::string_view text, std::string_view pattern,
                                 const TimeZone& zone, Time near) {
  TimeScanner scanner(text);
  walk_pattern(pattern, [&](char letter, bool special) {
    if (special) {
      scanner.part(letter);
    } else {
      scanner.expect(letter);
    }
  });
  return scanner.finish(zone, near);
}

}  // namespace weir::expr
