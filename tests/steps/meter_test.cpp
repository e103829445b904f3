// What meters need of windows: counters that wrap, and billing periods.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "support/harness.h"

namespace weir::test {
namespace {

std::string metering(std::string_view window, std::string_view field) {
  return fmt::format(R"(
sources: {{s: {{topic: m}}}}
pipelines:
  p: {{from: s, ttl: 9000d, to: out, steps: [aggregate: {{window: {}, fields: {{n: "{}"}}}}]}}
)",
                     window, field);
}

std::string counted_of(std::string_view call, std::initializer_list<int> readings) {
  Harness run(metering("1h", call));
  Duration now = 0;
  for (const int reading : readings) {
    run.send(now += kSecond, "m", std::to_string(reading));
  }
  run.finish();
  return run.take().at(0)["n"];
}

TEST_CASE("a wrapping counter with glitches counts what the true one did") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    Harness run(
        metering("1m", seed % 2 == 0 ? "increase(value, null, 1000)" : "increase(value, 9, 1000)"),
        7);
    int truth = 0;
    Duration now = 0;
    for (int i = 0; i < 150 || truth % 1000 < 200; ++i) {
      run.send(now += 10 * kSecond, "m", std::to_string(truth % 1000));
      if (random() % 8 == 0) {
        run.send(now + kSecond, "m", "0");
      }
      truth += static_cast<int>(random() % 80);
    }
    run.send(now + (10 * kSecond), "m", std::to_string(truth % 1000));
    run.finish();
    double total = 0;
    for (const Published& result : run.take()) {
      total += std::stod(result["n"]);
    }
    CHECK_MESSAGE(total == truth, "seed ", seed);
  }
}

TEST_CASE("a fall is a wrap only if the step through the limit is short and plausible") {
  CHECK(counted_of("increase(value, null, 1000)", {900, 50, 60}) == "160");
  CHECK(counted_of("increase(value, null, 1000)", {900, 50, 50}) == "150");
  CHECK(counted_of("increase(value, null, 1000)", {900, 0, 0, 904}) == "4");
  CHECK(counted_of("increase(value, null, 1000)", {400, 1, 3}) == "3");
  CHECK(counted_of("increase(value, 10, 1000)", {900, 1, 3}) == "3");
  CHECK(counted_of("increase(value, 10, 1000)", {985, 0, 3}) == "18");
  CHECK(counted_of("increase(value, 10, 1000)", {900, 0, 3}) == "3");
  CHECK(counted_of("increase(value, null, 256)", {120, -126, -120}) == "16");
  CHECK(!config::load_text(metering("1h", "increase(value, null, 0)")).plan);
}

TEST_CASE("billing periods begin where a walk through the days says") {
  namespace chrono = std::chrono;
  std::mt19937 random(3);
  for (std::size_t round = 0; round < 18; ++round) {
    const unsigned months = std::array{1U, 3U, 12U}[round % 3];
    const auto month = static_cast<unsigned>(1 + (random() % 12));
    const auto day =
        static_cast<unsigned>(round % 2 == 0 ? 1 + (random() % 28) : 29 + (random() % 3));
    const auto begins_on = [&](Time time) {
      const chrono::year_month_day date{chrono::sys_days(chrono::days(time / kDay))};
      const auto last = static_cast<unsigned>((date.year() / date.month() / chrono::last).day());
      return static_cast<unsigned>(date.month()) % months == month % months &&
             static_cast<unsigned>(date.day()) == std::min(day, last);
    };
    const std::string window =
        fmt::format("{{calendar: {}, starts: {}{:02}, offset: 6h, timezone: '+06:00'}}",
                    std::array{"month", "quarter", "year"}[round % 3],
                    months == 1 ? "" : fmt::format("{:02}-", month), day);
    CAPTURE(window);
    Harness run(metering(window, "count()"), 5);
    std::map<std::string, int> expected;
    for (Duration now = 0; now < 1200 * kDay; now += static_cast<int>(1 + (random() % 40)) * kDay) {
      run.send(now, "m", "1");
      Time start = kStart + now;
      Time end = start + kDay;
      while (!begins_on(start)) {
        start -= kDay;
      }
      while (!begins_on(end)) {
        end += kDay;
      }
      ++expected[format_time(start) + format_time(end)];
    }
    run.finish();
    std::map<std::string, int> given;
    for (const Published& result : run.take()) {
      given[result["window_start"] + result["window_end"]] = std::stoi(result["n"]);
    }
    CHECK(given == expected);
  }
}

TEST_CASE("a start must fit its calendar") {
  for (const char* window : {"week, starts: 3", "month, starts: 32", "month, starts: 05-11",
                             "year, starts: 11", "year, starts: 13-01"}) {
    CHECK(!config::load_text(metering(fmt::format("{{calendar: {}}}", window), "count()")).plan);
  }
}

}  // namespace
}  // namespace weir::test
