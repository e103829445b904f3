#include "base/time_text.h"

#include <array>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/scanner.h"
#include "base/text.h"
#include "base/value_text.h"

namespace weir {
namespace {

namespace chrono = std::chrono;

chrono::year_month_day date_of(const CivilTime& civil) {
  return {chrono::year(civil.year), chrono::month(static_cast<unsigned>(civil.month)),
          chrono::day(static_cast<unsigned>(civil.day))};
}

std::optional<Time> from_epoch(Value number, TimeUnit unit) {
  constexpr auto kMicrosPerUnit = std::to_array<double>({0, 1e6, 1e3, 1, 1e-3});
  if (unit == TimeUnit::kAuto) {
    unit = epoch_unit_of(number.number());
  }
  const double scale = kMicrosPerUnit[static_cast<std::size_t>(unit)];
  const double micros = number.number() * scale;
  if (micros < static_cast<double>(kFirstTime) || micros >= static_cast<double>(kLastTime)) {
    return std::nullopt;
  }
  if (number.is(Type::kDouble)) {
    return std::llround(micros);
  }
  return unit == TimeUnit::kNanos ? floor_div(number.as_int(), 1000)
                                  : number.as_int() * static_cast<std::int64_t>(scale);
}

int month_named(std::string_view name) {
  constexpr std::string_view kMonths = "jan feb mar apr may jun jul aug sep oct nov dec";
  const std::size_t at = kMonths.find(to_lower(name.substr(0, 3)));
  return name.size() < 3 || at == std::string_view::npos ? 0 : static_cast<int>(at / 4) + 1;
}

// Two digits stand for 1969 to 2068, as in POSIX.
int in_century(int year) { return year + (year < 69 ? 2000 : 1900); }

int year_of(std::string_view digits) {
  const int year = Scanner(digits).number(2, 4).value_or(0);
  if (digits.size() == 2) {
    return in_century(year);
  }
  return digits.size() == 4 ? year : 0;
}

// The rest of 31.01.2026, 31/01/2026 or 1-31-2026. A short year could also be the day of a date
// that starts with its year, so it needs points and a time of day, or a stated order.
bool scan_numeric_date(Scanner& in, int first, char mark, DateOrder order, CivilTime& civil) {
  const int second = in.number(1, 2).value_or(0);
  const std::string_view year = in.skip({&mark, 1}) ? in.digits() : "";
  if (order == DateOrder::kYearFirst) {
    if (year.size() <= 2) {
      civil.year = in_century(first);
      civil.month = second;
      civil.day = Scanner(year).number(1, 2).value_or(0);
      return true;
    }
    order = DateOrder::kAuto;
  }
  const bool may_be_short = mark == '.' ? !in.at_end() : order != DateOrder::kAuto;
  if (mark == '.' || (order == DateOrder::kAuto && (first > 12 || first == second))) {
    order = DateOrder::kDayFirst;
  }
  civil.day = order == DateOrder::kDayFirst ? first : second;
  civil.month = order == DateOrder::kDayFirst ? second : first;
  civil.year = year_of(year);
  return (order != DateOrder::kAuto || second > 12) && (year.size() == 4 || may_be_short);
}

// 31 Jan 2026, 31-Jan-26 or January 31, 2026, each perhaps after a weekday; or a numeric date.
bool scan_date_ending_in_year(Scanner& in, DateOrder order, CivilTime& civil) {
  for (std::string_view word = in.letters(); !word.empty(); word = in.letters()) {
    civil.month = month_named(word);
    in.skip(",.");
    in.skip_spaces();
  }
  civil.day = in.number(1, 2).value_or(0);
  for (const char mark : {'.', '/', '-'}) {
    if (Scanner ahead = in; civil.month == 0 && ahead.skip({&mark, 1}) && ahead.number(1, 2)) {
      in.skip({&mark, 1});
      return scan_numeric_date(in, civil.day, mark, order, civil);
    }
  }
  if (civil.month == 0) {
    in.skip(".-/");
    in.skip_spaces();
    civil.month = month_named(in.letters());
  }
  in.skip(",.-/");
  in.skip_spaces();
  civil.year = year_of(in.digits());
  return true;
}

bool scan_date(Scanner& in, DateOrder order, CivilTime& civil) {
  civil.month = 0;
  if (const std::optional<int> year = in.number(4, 4)) {
    const std::size_t fewest = in.skip("-/.") ? 1 : 2;
    civil.year = *year;
    civil.month = in.number(fewest, 2).value_or(0);
    in.skip("-/.");
    civil.day = in.number(fewest, 2).value_or(0);
  } else if (!scan_date_ending_in_year(in, order, civil)) {
    return false;
  }
  return civil.year > 0 && date_of(civil).ok();
}

// AM or PM, if it follows.
bool scan_half_of_day(Scanner& in, CivilTime& civil) {
  Scanner ahead = in;
  ahead.skip_spaces();
  // Browsers and macOS put a narrow no-break space here.
  if (Scanner narrow = ahead; narrow.skip("\xE2") && narrow.skip("\x80") && narrow.skip("\xAF")) {
    ahead = narrow;
  }
  const bool afternoon = ahead.skip("Pp");
  if (!(afternoon || ahead.skip("Aa")) || !ahead.skip("Mm")) {
    return true;
  }
  in = ahead;
  const int hour = std::exchange(civil.hour, (civil.hour % 12) + (afternoon ? 12 : 0));
  return hour >= 1 && hour <= 12;
}

bool scan_time_of_day(Scanner& in, CivilTime& civil, Duration& fraction) {
  civil.hour = in.number(1, 2).value_or(99);
  in.skip(":");
  civil.minute = in.number(2, 2).value_or(99);
  const bool promised_seconds = in.skip(":");
  civil.second = in.number(2, 2).value_or(promised_seconds ? 99 : 0);
  if (in.skip(".,")) {
    Duration place = kSecond;
    for (const char digit : in.digits()) {
      place /= 10;
      fraction += (digit - '0') * place;
    }
  }
  // Meters stamp a day's last interval 24:00, which is the next day's 00:00.
  const bool ends_day = civil.hour == 24 && civil.minute == 0 && civil.second == 0 && fraction == 0;
  return (civil.hour < 24 || ends_day) && civil.minute < 60 && civil.second <= 60 &&
         scan_half_of_day(in, civil);
}

// Z, UTC or GMT, an offset, or both, in which case the offset holds (as mosquitto_sub writes it).
bool scan_zone(Scanner& in, std::optional<Duration>& offset) {
  in.skip_spaces();
  if (const std::string name = to_lower(in.letters()); !name.empty()) {
    if (name != "z" && name != "utc" && name != "gmt") {
      return false;
    }
    offset = 0;
  }
  const bool west = in.skip("-");
  if (west || in.skip("+")) {
    const int hours = in.number(1, 2).value_or(99);
    const bool promised_minutes = in.skip(":");
    const int minutes = in.number(2, 2).value_or(promised_minutes ? 99 : 0);
    offset = ((hours * kHour) + (minutes * kMinute)) * (west ? -1 : 1);
    return hours < 24 && minutes < 60;
  }
  return true;
}

TimeReading from_local(const CivilTime& civil, Duration fraction, const TimeRules& rules) {
  const auto [earlier, later] = rules.zone.instants(civil);
  const bool is_later = rules.near - earlier > later - rules.near;
  return {(is_later ? later : earlier) + fraction, true};
}

// To the millisecond, which is all that a spreadsheet keeps.
std::optional<TimeReading> from_serial_days(double days, const TimeRules& rules) {
  constexpr double kEpochDay = 25'569;
  constexpr double kLastDay = 2'958'466;
  if (days < 0 || days >= kLastDay) {
    return std::nullopt;
  }
  const Time local = std::llround((days - kEpochDay) * 86'400'000) * kMillisecond;
  const Time whole = floor_div(local, kSecond) * kSecond;
  return from_local(TimeZone().local(whole).civil, local - whole, rules);
}

std::optional<TimeReading> from_spelling(std::string_view text, const TimeRules& rules) {
  Scanner in(trim(text));
  CivilTime civil;
  Duration fraction = 0;
  std::optional<Duration> offset;
  if (!scan_date(in, rules.date_order, civil)) {
    return std::nullopt;
  }
  if (in.skip("Tt _,")) {
    in.skip_spaces();
    if (!scan_time_of_day(in, civil, fraction) || !scan_zone(in, offset)) {
      return std::nullopt;
    }
  }
  if (!in.at_end()) {
    return std::nullopt;
  }
  if (offset) {
    const std::int64_t days = chrono::sys_days(date_of(civil)).time_since_epoch().count();
    return TimeReading{(days * kDay) + (civil.hour * kHour) + (civil.minute * kMinute) +
                       (civil.second * kSecond) + fraction - *offset};
  }
  return from_local(civil, fraction, rules);
}

}  // namespace

void append_time(std::string& out, Time time) {
  time = std::clamp(time, kFirstTime, kLastTime);
  const std::int64_t days = floor_div(time, kDay);
  const Duration of_day = time - (days * kDay);
  const chrono::year_month_day date{chrono::sys_days(chrono::days(days))};

  std::array<char, 32> text{};
  std::size_t size = 0;
  const auto put = [&](std::int64_t number, std::size_t digits, char then) {
    for (std::size_t i = digits; i > 0; --i, number /= 10) {
      text[size + i - 1] = static_cast<char>('0' + (number % 10));
    }
    size += digits;
    text[size++] = then;
  };
  const Duration fraction = of_day % kSecond;
  put(static_cast<int>(date.year()), 4, '-');
  put(static_cast<unsigned>(date.month()), 2, '-');
  put(static_cast<unsigned>(date.day()), 2, 'T');
  put(of_day / kHour, 2, ':');
  put(of_day / kMinute % 60, 2, ':');
  put(of_day / kSecond % 60, 2, fraction == 0 ? 'Z' : '.');
  if (fraction % kMillisecond != 0) {
    put(fraction, 6, 'Z');
  } else if (fraction != 0) {
    put(fraction / kMillisecond, 3, 'Z');
  }
  out.append(text.data(), size);
}

std::string format_time(Time time) {
  std::string text;
  append_time(text, time);
  return text;
}

TimeUnit epoch_unit_of(double number) {
  TimeUnit unit = TimeUnit::kSeconds;
  for (const double least : {1e11, 1e14, 1e17}) {
    if (std::abs(number) >= least) {
      unit = static_cast<TimeUnit>(static_cast<int>(unit) + 1);
    }
  }
  return unit;
}

std::optional<TimeReading> read_time(Value value, const TimeRules& rules) {
  std::optional<TimeReading> reading;
  if (value.is(Type::kTime)) {
    reading = TimeReading{value.as_time()};
  } else if (const Value number = to_number(value); number.is_number()) {
    if (rules.unit == TimeUnit::kExcel) {
      reading = from_serial_days(number.number(), rules);
    } else if (const std::optional<Time> time = from_epoch(number, rules.unit)) {
      reading = TimeReading{*time};
    }
  } else if (value.is(Type::kText)) {
    reading = from_spelling(value.as_text(), rules);
  }
  if (reading && (reading->time < kFirstTime || reading->time > kLastTime)) {
    return std::nullopt;
  }
  return reading;
}

bool needs_date_order(Value value) {
  return !read_time(value) && (read_time(value, {.date_order = DateOrder::kDayFirst}) ||
                               read_time(value, {.date_order = DateOrder::kMonthFirst}) ||
                               read_time(value, {.date_order = DateOrder::kYearFirst}));
}

}  // namespace weir
