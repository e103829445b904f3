#include <doctest/doctest.h>

#include <random>

#include "base/time_text.h"

namespace weir {
namespace {

constexpr Time kNewYear = 1'767'225'600 * kSecond;

std::string read_as_text(Value value, const TimeRules& rules = {}) {
  const std::optional<TimeReading> reading = read_time(value, rules);
  return reading ? format_time(reading->time) : "unreadable";
}

TEST_CASE("every usual spelling of a time is read") {
  for (const char* text : {"2026-01-01T00:01:05Z",
                           "2026-01-01t00:01:05z",
                           "2026-01-01 00:01:05",
                           "2026/1/1 0:01:05",
                           "2026-01-01T01:01:05+01:00",
                           "2025-12-31T19:01:05-0500",
                           "2026-01-01T02:01:05+02",
                           "2026-01-01 00:01:05 UTC",
                           "20260101T000105Z",
                           "01.01.2026 00:01:05",
                           "Thu, 01 Jan 2026 00:01:05 GMT",
                           "2026-01-01T01:01:05.000000Z+0100",
                           "1767225665",
                           " 1767225665000 ",
                           "1767225665000000",
                           "1767225665000000999",
                           "Jan 1, 2026 12:01:05 AM",
                           "1-Jan-26 0:01:05",
                           "01.01.26 00:01:05",
                           "1/1/2026, 12:01:05 am",
                           "Thursday, 1. January 2026 00:01:05",
                           "31/12/2025 11:01:05 PM -01:00",
                           "31/12/2025 11:01:05\u202FPM -01:00",
                           "12-31-2025 23:01:05-01"}) {
    CAPTURE(text);
    CHECK(read_as_text(Value::text(text)) == "2026-01-01T00:01:05Z");
  }
  CHECK(read_as_text(Value::text("2026-01-01")) == "2026-01-01T00:00:00Z");
  CHECK(read_as_text(Value::real(1767225600.25)) == "2026-01-01T00:00:00.250Z");
  CHECK(read_as_text(Value::integer(1500), {.unit = TimeUnit::kMillis}) ==
        "1970-01-01T00:00:01.500Z");
}

TEST_CASE("what is no time, or could be two, is not guessed") {
  for (const char* text : {"", "soon", "01/02/2026", "2026-02-30", "2026-01-01T24:00:01Z",
                           "2026-01-01T00:00:00 CET", "2026-01-01T00:00:", "1e300", "nan",
                           "26/01/13 10:00", "26-01-13 10:00", "1.2.10", "2026-01-01 13:00 PM"}) {
    CAPTURE(text);
    CHECK(read_as_text(Value::text(text)) == "unreadable");
  }
  CHECK(read_as_text(Value::boolean(true)) == "unreadable");
}

TEST_CASE("a stated order or unit settles what could be read in two ways") {
  const Value date = Value::text("01/02/26 10:00");
  CHECK(needs_date_order(date));
  CHECK(!needs_date_order(Value::text("13/02/2026")));
  CHECK(!needs_date_order(Value::text("13/13/2026")));
  CHECK(read_as_text(date, {.date_order = DateOrder::kDayFirst}) == "2026-02-01T10:00:00Z");
  CHECK(read_as_text(date, {.date_order = DateOrder::kMonthFirst}) == "2026-01-02T10:00:00Z");
  const TimeRules sheet{TimeUnit::kExcel, TimeZone::find("Europe/Berlin").value()};
  CHECK(read_as_text(Value::real(46023.5000115741), sheet) == "2026-01-01T11:00:01Z");
  CHECK(read_as_text(Value::integer(1767225600), sheet) == "unreadable");
}

TEST_CASE("a repeated hour is read as the one nearer to arrival") {
  TimeRules rules{.zone = TimeZone::find("Europe/Berlin").value()};
  const Value text = Value::text("2026-10-25 02:30:00");
  rules.near = read_time(Value::text("2026-10-25T00:31:00Z"))->time;
  CHECK(read_as_text(text, rules) == "2026-10-25T00:30:00Z");
  rules.near += kHour;
  CHECK(read_as_text(text, rules) == "2026-10-25T01:30:00Z");
  CHECK(read_time(text, rules)->zone_assumed);
}

TEST_CASE("names of zones that do not exist spoil no other") {
  for (int i = 0; i < 5000; ++i) {
    CHECK_FALSE(TimeZone::find("No/Zone" + std::to_string(i)));
  }
  CHECK_FALSE(TimeZone::find("Asia//Tokyo"));
  CHECK(TimeZone::find("Asia/Tokyo").value().local(kNewYear).utc_offset == 9 * kHour);
}

TEST_CASE("zones are found by name or offset, never by path") {
  CHECK(TimeZone::find("+05:30")->local(kNewYear).civil.minute == 30);
  CHECK(TimeZone::find("-04:00")->local(kNewYear).utc_offset == -4 * kHour);
  CHECK(TimeZone().local(kNewYear).weekday == 4);
  for (const char* name : {"", "Mars/Olympus", "/etc/localtime", "Europe/../UTC", "+25:00"}) {
    CHECK_FALSE(TimeZone::find(name));
  }
}

TEST_CASE("durations") {
  CHECK(*parse_duration("1h30m") == 90 * kMinute);
  CHECK(*parse_duration("10 Minutes") == 10 * kMinute);
  CHECK(*parse_duration("1.5s") == 1500 * kMillisecond);
  CHECK(*parse_duration("250ms") == 250 * kMillisecond);
  CHECK(*parse_duration("0") == 0);
  CHECK(parse_duration("30").error().message == "'30' needs a unit, such as 30s");
  for (const char* text : {"", "-5s", "1M", "s", "1h30", "101000d", "5 parsecs"}) {
    CHECK_FALSE(parse_duration(text));
  }
}

TEST_CASE("times and durations read back as written") {
  std::mt19937_64 random(1);
  for (int i = 0; i < 2000; ++i) {
    const Time time = std::uniform_int_distribution(kFirstTime, kLastTime)(random);
    REQUIRE(read_time(Value::text(format_time(time)))->time == time);
    const Duration duration = std::uniform_int_distribution<Duration>(0, kLongestDuration)(random);
    REQUIRE(*parse_duration(format_duration(duration)) == duration);
  }
}

}  // namespace
}  // namespace weir
