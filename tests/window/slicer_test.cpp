#include <doctest/doctest.h>

#include <random>

#include "base/time_text.h"
#include "window/naive_aggregates.h"
#include "window/rig.h"

namespace weir::window::test {
namespace {

constexpr Duration kYears56 = 20'454 * kDay;
constexpr Value kOne = Value::integer(1);

KindPtr seconds_kind(int size, int every) { return time_kind(size * kSecond, every * kSecond, 0); }
Time time_of(std::string_view text) { return read_time(Value::text(text))->time; }

// Steps the wall clock at `now`, and saves and restores for good measure.
void step_clock(Rig& rig, Time now, Duration step) {
  rig.go_to(now);
  rig.slicer->shift(step, rig);
  rig.go_to(now + step);
  REQUIRE(rig.restore(rig.save()));
}

std::string bounds_around(CalendarUnit unit, const char* zone, Duration offset, const char* time) {
  const Design design =
      make_design({calendar_kind(unit, *TimeZone::find(zone), offset)}, {builtin("count")});
  Rig rig(design);
  rig.take_at(time_of(time), kOne);
  rig.go_to(time_of(time) + (400 * kDay));
  REQUIRE(rig.emitted.size() == 1);
  return format_time(rig.emitted[0].start) + " " + format_time(rig.emitted[0].end);
}

TEST_CASE("calendar windows follow the local wall") {
  using enum CalendarUnit;
  const char* berlin = "Europe/Berlin";
  CHECK(bounds_around(kDay, berlin, 0, "2026-10-25T22:59:59Z") ==
        "2026-10-24T22:00:00Z 2026-10-25T23:00:00Z");
  CHECK(bounds_around(kDay, berlin, 6 * weir::kHour, "2026-03-29T03:59:00Z") ==
        "2026-03-28T05:00:00Z 2026-03-29T04:00:00Z");
  CHECK(bounds_around(kHour, berlin, 0, "2026-10-25T01:30:00Z") ==
        "2026-10-25T01:00:00Z 2026-10-25T02:00:00Z");
  CHECK(bounds_around(kHour, "Asia/Kathmandu", 0, "2026-01-01T00:10:00Z") ==
        "2025-12-31T23:15:00Z 2026-01-01T00:15:00Z");
  CHECK(bounds_around(kWeek, berlin, 0, "2026-01-04T22:59:00Z") ==
        "2025-12-28T23:00:00Z 2026-01-04T23:00:00Z");
  CHECK(bounds_around(kMonth, "America/New_York", 0, "2024-03-01T04:00:00Z") ==
        "2024-02-01T05:00:00Z 2024-03-01T05:00:00Z");
  CHECK(bounds_around(kYear, "Pacific/Auckland", 0, "1965-12-31T12:00:00Z") ==
        "1965-12-31T12:00:00Z 1966-12-31T12:00:00Z");
  // A day whose midnight was skipped, and the day before one that was skipped whole.
  CHECK(bounds_around(kDay, "America/Sao_Paulo", 0, "2017-10-15T03:00:00Z") ==
        "2017-10-15T03:00:00Z 2017-10-16T02:00:00Z");
  CHECK(bounds_around(kDay, "Pacific/Apia", 0, "2011-12-30T09:00:00Z") ==
        "2011-12-29T10:00:00Z 2011-12-30T10:00:00Z");
}

TEST_CASE("a step forward closes the windows that it skips, and yields no empty ones") {
  const Design design = make_design({seconds_kind(20, 10)}, {builtin("count")}, {.empty = true});
  Rig rig(design);
  rig.take_at(5 * kSecond, kOne);
  step_clock(rig, 7 * kSecond, kYears56);
  REQUIRE(rig.emitted.size() == 2);
  CHECK(rig.emitted[1].moment == Moment::before(kYears56 + (7 * kSecond)));
  CHECK(rig.drain() == "-10..10 [1]; 0..20 [1]");
  CHECK(rig.take_at(kYears56 + (8 * kSecond), kOne) == Admission::kTaken);
  rig.go_to(kYears56 + (30 * kSecond));
  CHECK(rig.drain() ==
        "1767225590..1767225610 [1]; 1767225600..1767225620 [1]; 1767225610..1767225630 [0]");
}

TEST_CASE("a small step either way leaves one result for each window") {
  const Design design = make_design({seconds_kind(60, 60)}, {builtin("count")});
  for (const Duration step : {2 * kSecond, -2 * kSecond}) {
    Rig rig(design);
    rig.take_at(30 * kSecond, kOne);
    rig.take_at(61 * kSecond, kOne);
    step_clock(rig, 61 * kSecond, step);
    CHECK(rig.take_at((61 * kSecond) + step, kOne) == Admission::kTaken);
    rig.take_at(119 * kSecond, kOne);
    rig.take_at(120 * kSecond, kOne);
    rig.go_to(180 * kSecond);
    CHECK(rig.drain() == "0..60 [1]; 60..120 [3]; 120..180 [1]");
  }
}

TEST_CASE("a long step back emits the open windows, and starts afresh") {
  const Design design =
      make_design({seconds_kind(60, 60)}, {builtin("count")}, {.feeds_alert = true});
  Rig rig(design);
  rig.take_at(kYears56 + (5 * kSecond), kOne);
  step_clock(rig, kYears56 + (10 * kSecond), -kYears56);
  CHECK(rig.drain() == "1767225600..1767225660 [1]");
  SUBCASE("the next record is not late") {
    CHECK(rig.take_at(11 * kSecond, kOne) == Admission::kTaken);
    rig.go_to(60 * kSecond);
    CHECK(rig.drain() == "0..60 [1]");
  }
  SUBCASE("an alert on the count still clears") {
    rig.go_to(600 * kSecond);
    CHECK(rig.drain() == "0..60 [0] for the alert");
  }
}

TEST_CASE("gaps and holds keep their length across a step") {
  const Design design = make_design({session_kind(30 * kSecond, std::nullopt)},
                                    {builtin("count"), builtin("integral", {}, 15 * kSecond)});
  for (const Duration step : {kHour, -kHour}) {
    Rig rig(design);
    rig.take_at(0, kOne);
    step_clock(rig, 10 * kSecond, step);
    rig.take_at(step + (20 * kSecond), kOne);
    rig.go_to(step + (50 * kSecond) - 1);
    CHECK(rig.emitted.empty());
    rig.go_to(step + (50 * kSecond));
    CHECK(rig.drain() == (step > 0 ? "3600..3650 [2,30]" : "-3600..-3550 [2,30]"));
  }
}

TEST_CASE("whatever steps the clock takes, each record is in one result of each window") {
  std::mt19937_64 random(7);
  const Design design = make_design(
      {seconds_kind(10, 10), seconds_kind(3000, 3000), session_kind(3 * kSecond, std::nullopt)},
      {builtin("count")}, {.empty = true});
  for (const Duration longest : {2 * kSecond, 100 * kSecond, 300 * kDay}) {
    Rig rig(design);
    Time now = kYears56;
    for (int i = 0; i < 600; ++i) {
      now += static_cast<Duration>(random() % 5) * kSecond;
      REQUIRE(rig.take_at(now, kOne) == Admission::kTaken);
      if (random() % 4 == 0) {
        const Duration step = static_cast<Duration>(random() % (2 * longest)) - longest;
        now += static_cast<Duration>(random() % 2) * kSecond;
        step_clock(rig, now, step);
        now += step;
      }
    }
    rig.go_to(now + (2 * kHour));
    std::array<std::int64_t, 3> totals{};
    for (const Emitted& result : rig.emitted) {
      totals[result.window] += result.value().as_int();
      CHECK(result.revision == 0);
    }
    CHECK(totals == std::array<std::int64_t, 3>{600, 600, 600});
    CHECK(rig.emitted.size() < 2000);
  }
}

TEST_CASE("a jump of the clock yields at most 1,000 empty windows") {
  const Design design = make_design({seconds_kind(1, 1)}, {builtin("count")}, {.empty = true});
  Rig rig(design);
  rig.take_at(0, kOne);
  rig.take_at(kYears56, kOne);
  CHECK(std::exchange(rig.emitted, {}).size() == 1001);
  rig.go_to(kYears56 + (2 * kSecond));
  CHECK(rig.drain() == "1767225600..1767225601 [1]; 1767225601..1767225602 [0]");
}

TEST_CASE("a session that never ends does not pile up the slices of other windows") {
  const Design design = make_design({seconds_kind(1, 1), session_kind(5 * kSecond, std::nullopt)},
                                    {builtin("sum"), builtin("median")});
  Rig rig(design);
  for (int i = 0; i < 1501; ++i) {
    rig.take_at(i * kSecond, Value::integer(i));
    REQUIRE(rig.slicer->slice_count() < 300);
  }
  rig.go_to(kHour);
  CHECK(rig.emitted.size() == 1502);
  CHECK(rig.emitted.back().text() == "0..1505 [1125750,750]");
}

TEST_CASE("a state window that stays open does not either") {
  const Design design = make_design({seconds_kind(1, 1), state_kind(2)},
                                    {builtin("count"), builtin("duration", {}, kHour)});
  Rig rig(design);
  for (int i = 0; i <= 700; ++i) {
    rig.take_at(i * kSecond, Value::boolean(i >= 10 && i < 700));
    REQUIRE(rig.slicer->slice_count() < 300);
    REQUIRE((i % 64 != 0 || rig.restore(rig.save())));
  }
  CHECK(rig.emitted.back().text() == "10..700 [690,690]");
}

TEST_CASE("a record out of order never stretches a session past its max") {
  const Design design = make_design({session_kind(10 * kSecond, 20 * kSecond)}, {builtin("count")});
  Rig rig(design);
  for (const int second : {20, 28, 13, 35, 5}) {
    CHECK(rig.take_stamped(second * kSecond, kOne) == Admission::kTaken);
  }
  rig.go_to(kMinute);
  CHECK(rig.drain() == "5..13 [1]; 13..33 [3]; 35..45 [1]");
}

TEST_CASE("records of one time do not pile up in a count window") {
  const Design design = make_design({count_kind(4, 2)}, {builtin("count")});
  Rig rig(design);
  for (int i = 0; i < 100; ++i) {
    rig.take_at(0, kOne);
  }
  CHECK(rig.emitted.size() == 49);
  CHECK(rig.slicer->slice_count() <= 2);
}

TEST_CASE("a window of many blocks of slices equals its sum") {
  const Design design = make_design({seconds_kind(300, 1)}, {builtin("sum"), builtin("first")});
  Rig rig(design);
  for (std::int64_t i = 0; i < 1500; ++i) {
    rig.take_at(i * kSecond, Value::integer(i));
  }
  REQUIRE(rig.emitted.size() == 1499);
  for (std::int64_t last = 0; last < 1499; ++last) {
    const std::int64_t first = std::max<std::int64_t>(0, last - 299);
    CHECK(rig.emitted[last].value(0).as_int() == (first + last) * (last - first + 1) / 2);
    CHECK(rig.emitted[last].value(1).as_int() == first);
  }
}

TEST_CASE("damaged state is refused or harmless") {
  std::vector<Function> functions;
  for (const NaiveAggregate& aggregate : naive_aggregates(true)) {
    functions.push_back(aggregate.function);
  }
  const std::size_t condition = RowFormat(functions).arguments();
  const Design design = make_design(
      {seconds_kind(6, 3), session_kind(4 * kSecond, 9 * kSecond), count_kind(5, 2),
       count_by_time_kind(3, 4 * kSecond, 0), per_record_kind(4 * kSecond), state_kind(condition)},
      functions, {.early = 2 * kSecond, .feeds_alert = true});
  Rig rig(design);
  for (int i = 0; i < 8; ++i) {
    rig.take_at(i * kSecond, i == 5 ? Value::boolean(true) : Value::integer(i));
  }
  step_clock(rig, 8 * kSecond, kSecond);
  const std::vector<std::string> saved = rig.save();

  std::mt19937_64 random(3);
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    std::vector<std::string> damaged = saved;
    std::string& piece = damaged[round % 2 == 0 ? 0 : random() % damaged.size()];
    piece[random() % piece.size()] = static_cast<char>(random());
    piece.resize(piece.size() - (round % 10 == 0 ? 1 : 0));
    rig.clock = rig.data = Moment::at(9 * kSecond);
    if (!rig.restore(damaged)) {
      ++refused;
      continue;
    }
    for (const int second : {10, 11, 19}) {
      rig.take_at(second * kSecond, Value::boolean(second == 10));
    }
    rig.emitted.clear();
  }
  CHECK(refused > 60);
}

}  // namespace
}  // namespace weir::window::test
