// A duration beside the source's time column, in each form that the column can have.
#include <fmt/format.h>

#include "support/harness.h"

namespace weir::test {
namespace {

struct TimeForm {
  std::string_view settings;
  std::string (*write)(Time);
};

std::string quoted_time(Time time) { return '"' + format_time(time) + '"'; }

constexpr auto kTimeForms = std::to_array<TimeForm>({
    {"", [](Time time) { return std::to_string(time / kSecond); }},
    {"", [](Time time) { return std::to_string(time / kMillisecond); }},
    {"", [](Time time) { return std::to_string(time * 1000); }},
    {"", [](Time time) { return '"' + std::to_string(time / kMillisecond) + '"'; }},
    {"time_unit: us", [](Time time) { return std::to_string(time); }},
    {"", quoted_time},
    {"timezone: '+02:00'", [](Time time) { return quoted_time(time + (2 * kHour)).erase(20, 1); }},
});

// The column `x` of each result, for records at 0, 10 and 50 seconds.
std::string column_x(const TimeForm& form, std::string_view query) {
  Harness run(
      fmt::format("sources: {{s: {{topic: 's/{{id}}', time: ts, {}}}}}\n"
                  "pipelines: {{p: {{to: out, sql: \"{}\"}}}}",
                  form.settings, query));
  for (const Duration at : {0 * kSecond, 10 * kSecond, 50 * kSecond}) {
    run.send(at, "s/a", fmt::format(R"({{"ts":{},"n":2}})", form.write(kStart + at)));
  }
  run.tick(kHour);
  std::string column;
  for (const Published& out : run.take()) {
    column += out["x"] + " ";
  }
  return column;
}

TEST_CASE("a duration beside the source's time counts in that column's unit") {
  for (const TimeForm& form : kTimeForms) {
    CAPTURE(form.write(kStart));
    const auto gives = [&](std::string_view query, std::string_view wanted) {
      INFO(query);
      CHECK(column_x(form, query) == wanted);
    };
    gives("SELECT time(ts + INTERVAL '1' MINUTE) - $time AS x FROM s", "60 60 60 ");
    gives("SELECT time(ts - n * 5s) - $time AS x FROM s", "-10 -10 -10 ");
    gives("SELECT ts - LAG(ts) OVER (PARTITION BY id ORDER BY ts) > 30s AS x FROM s",
          "null false true ");
    gives("SELECT abs(prev(ts) - ts) / 10s AS x FROM s", "null 1 4 ");
    gives("SELECT 1 AS x FROM s WHERE n > 0 AND ts < prev(ts) + 30s", "1 ");
    gives("SELECT count(*) AS x FROM s GROUP BY id WINDOW 1m HAVING max(ts) - first(ts) = 50s",
          "3 ");
    gives("SELECT time(due + 1s) - $time AS x FROM (SELECT ts + 5s AS due FROM s)", "6 6 6 ");
    gives(
        "SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY id ORDER BY ts MEASURES "
        "(B.ts - A.ts) / 1s AS x PATTERN (A B) DEFINE B AS B.ts > A.ts + 20s)",
        "40 ");
    gives("SELECT n + 5s AS x FROM s", "7 7 7 ");
  }
}

TEST_CASE("a number stays a number of its unit, and text becomes a time") {
  constexpr std::string_view kDue = "SELECT ts + 1m AS x FROM s";
  CHECK(column_x(kTimeForms[1], kDue).starts_with("1767225660000 "));
  CHECK(column_x(kTimeForms[5], kDue).starts_with("2026-01-01T00:01:00Z "));
  CHECK(column_x(kTimeForms[1], "SELECT ts + 5 AS x FROM s").starts_with("1767225600005 "));
}

TEST_CASE("a date beside a duration is read in the source's date order") {
  const auto write = [](Time /*time*/) { return std::string(R"("02/01/2026 00:00:00")"); };
  constexpr std::string_view kDue = "SELECT ts + 1m AS x FROM s";
  CHECK(column_x({"date_order: day_first", write}, kDue).starts_with("2026-01-02T00:01:00Z "));
  CHECK(column_x({"date_order: month_first", write}, kDue).starts_with("2026-02-01T00:01:00Z "));
}

}  // namespace
}  // namespace weir::test
