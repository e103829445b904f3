// The step `aggregate` from YAML to what is published. The windows' own rules are tested in
// tests/window.
#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "expr/parse.h"
#include "support/harness.h"
#include "window/builtin.h"

namespace weir::test {
namespace {

// One pipeline that publishes to `out`, on arrival time or by the field `ts`.
std::string aggregating(std::string_view step, std::string_view after = "",
                        std::string_view source = "", std::string_view pipeline = "") {
  return "sources:\n  s: {topic: 'in/{id}'" + std::string(source) +
         "}\npipelines:\n  p:\n    from: s\n    to: out\n    " + std::string(pipeline) +
         "\n    steps:\n      - aggregate: {" + std::string(step) + "}\n      " +
         std::string(after) + "\n";
}

std::string aggregating_by_ts(std::string_view step, std::string_view pipeline = "") {
  return aggregating(step, "", ", time: ts", pipeline);
}

std::string stamped_value(Duration time, int value) {
  return R"({"ts":)" + std::to_string((kStart + time) / kMillisecond) + R"(,"v":)" +
         std::to_string(value) + "}";
}

void check_aggregate_refused(std::string_view step, std::string_view words) {
  const config::Loaded loaded = config::load_text(aggregating(step));
  const std::string said = config::format_diagnostics(loaded.diagnostics);
  CHECK_MESSAGE(!loaded.plan, step);
  CHECK_MESSAGE(said.find(words) != std::string::npos, said);
}

std::string aggregate_explained(std::string_view step) {
  const auto plan = load_plan(aggregating(step));
  std::string text;
  for (const std::string& line : plan->pipelines[0].steps[0].description) {
    text += line + "\n";
  }
  return text;
}

TEST_CASE("a result has the key, the bounds and fields computed from aggregates") {
  Harness run(aggregating(
      "window: 1m, fields: {swing: max(value) - min(value), big: count() filter (where value > 2), "
      "per_second: count() / (window_end - window_start), tag: id || last(value)}"));
  for (const char* value : {"1", "4", "oops"}) {
    run.send(kSecond, "in/a", value);
  }
  run.tick(kHour);
  CHECK(run.take().at(0).payload ==
        R"({"id":"a","window_start":"2026-01-01T00:00:00Z","window_end":"2026-01-01T00:01:00Z",)"
        R"("swing":3,"big":1,"per_second":0.05,"tag":"aoops"})");
}

TEST_CASE("a per-record result keeps the record's fields, and may read or replace them") {
  Harness run(aggregating("window: {size: 1m, every: record}, fields: {t: avg(t), d: t - avg(t)}"));
  run.send(0, "in/a", R"({"t": 1, "unit": "C"})");
  run.send(kSecond, "in/a", R"({"t": 3, "unit": "F"})");
  CHECK(run.said({"id", "unit", "t", "d"}) == "0s out a C 1 0; 1s out a F 2 1");
}

TEST_CASE("a second per-record window lets through the result that clears an alert") {
  Harness run(aggregating("window: {size: 1m, every: record}, fields: {n: count()}",
                          "- aggregate: {window: {size: 5m, every: record}, fields: {m: count()}}\n"
                          "      - alert: {when: n > 1}"));
  run.send(kSecond, "in/a", "1");
  run.send(2 * kSecond, "in/a", "1");
  run.tick(kHour);
  CHECK(run.said({"state"}) == "2s out raised; 1m1s out cleared");
}

TEST_CASE("a list may mix a per-record window with others") {
  Harness run(
      aggregating("window: [{name: each, size: 1m, every: record}, {name: all, size: 1m}], fields: "
                  "{v: sum(v)}"));
  run.send(0, "in/a", R"({"v": 1, "unit": "C"})");
  run.send(kSecond, "in/a", R"({"v": 2})");
  run.tick(kHour);
  CHECK(run.said({"id", "window", "unit", "v"}) ==
        "0s out a each C 1; 1s out a each null 3; 1m out a all null 3");
}

TEST_CASE("remembering functions see every record inside an aggregate, and every result outside") {
  Harness run(aggregating(
      "window: 1m, early: 30s, fields: {up: sum(value - prev(value)) filter (where value > 5), "
      "more: sum(value) - prev(sum(value))}"));
  run.send(0, "in/a", "4");
  run.send(kSecond, "in/a", "6");
  run.send(kMinute, "in/a", "15");
  run.tick(kHour);
  CHECK(run.said({"up", "more"}) == "30s out 2 null; 1m out 2 null; 1m30s out 9 5; 2m out 9 5");
}

TEST_CASE("partial results come for each kind of open window, and only after a change") {
  for (const char* window : {"1m", "{gap: 50s}", "{count: 5}", "{while: value > 0}"}) {
    Harness run(
        aggregating("window: " + std::string(window) + ", early: 10s, fields: {n: count()}"));
    run.send(kSecond, "in/a", "1");
    run.send(30 * kSecond, "in/a", "1");
    run.tick(55 * kSecond);
    CHECK(run.said({"n", "partial"}) == "10s out 1 true; 40s out 2 true");
  }
}

TEST_CASE("a held value raises an alert through partial results, with no further record") {
  Harness run(aggregating("window: 1h, early: 1m, hold: forever, fields: {open: duration(value)}",
                          "- alert: {when: open >= 300}"));
  run.send(0, "in/a", "true");
  run.tick(30 * kMinute);
  CHECK(run.said({"state"}) == "5m out raised");
}

TEST_CASE("revisions are a second apart, and late records are counted") {
  Harness run(aggregating_by_ts("window: 1m, lateness: 1m, fields: {v: sum(v)}"));
  run.send(61 * kSecond, "in/a", stamped_value(kSecond, 1));
  run.send(61 * kSecond, "in/a", stamped_value(61 * kSecond, 100));
  for (const int value : {2, 4, 8}) {
    run.send(62 * kSecond, "in/a", stamped_value(kSecond, value));
  }
  run.send(2 * kMinute, "in/a", stamped_value(2 * kMinute, 0));
  run.send(2 * kMinute, "in/a", stamped_value(kSecond, 16));
  CHECK(run.said({"v", "revision"}) ==
        "1m1s out 1 null; 1m2s out 3 1; 1m3s out 15 2; 2m out 100 null");
  CHECK(run.engine().stats().pipelines.at(0).drops[Drop::kLate] == 1);
}

TEST_CASE("an ordered window of records that come out of order equals that of sorted ones") {
  std::mt19937_64 random(11);
  std::vector<int> seconds(60);
  std::ranges::generate(seconds, [next = 0]() mutable { return next++; });
  const auto results = [&] {
    Harness run(
        aggregating_by_ts("window: [{name: c, count: 7, every: 3}, {name: t, size: 9s}], "
                          "hold: 2s, fields: {all: collect(v), area: integral(v)}",
                          "delay: 10s"));
    for (const int second : seconds) {
      run.send(kMinute, "in/a", stamped_value(second * kSecond, second));
    }
    run.finish();
    return run.said({"window", "all", "area"});
  };
  const std::string sorted = results();
  for (auto from = seconds.begin(); from != seconds.end(); from += 10) {
    std::shuffle(from, from + 10, random);
  }
  CHECK(results() == sorted);
  CHECK(std::ranges::count(sorted, ';') == 18 + 7 - 1);
}

TEST_CASE("the end of the input gives up time, session and state windows, but no count window") {
  Harness run(
      aggregating("window: [{name: t, size: 1m}, {name: s, gap: 5s}, {name: w, while: value > 0}, "
                  "{name: c, count: 9}, {name: l, count: 9, every: 30s}], hold: 1h, "
                  "fields: {area: integral(value)}"));
  run.send(0, "in/a", "2");
  run.send(3 * kSecond, "in/a", "7");
  run.finish();
  CHECK(run.said({"window", "area"}) == "3s out w 6; 3s out s 6; 3s out l 6; 3s out t 6");
}

TEST_CASE(
    "a reload keeps the aggregates that mean the same, and a new one waits for a new window") {
  Harness run(
      aggregating("window: {size: 2m, every: 1m}, fields: {a: avg(value), s: stddev(value)}"));
  run.send(0, "in/a", "1");
  run.reload(kSecond, aggregating("window: {size: 2m, every: 1m}, early: 1d, fields: "
                                  "{top: max(value), mean: avg(value), v: variance(value)}"));
  run.send(2 * kSecond, "in/a", "3");
  run.send(kMinute, "in/a", "8");
  run.tick(kHour);
  CHECK(run.said({"mean", "v", "top"}) == "1m out 2 2 null; 2m out 4 13 null; 3m out 8 null 8");
}

TEST_CASE("adding a field disturbs no state downstream, and changing the window starts afresh") {
  const char* hourly = "- aggregate: {window: 1h, fields: {n: sum(n)}}";
  Harness run(aggregating("window: 1m, fields: {n: count()}", hourly));
  run.send(0, "in/a", "1");
  run.reload(5 * kMinute, aggregating("window: 1m, fields: {x: max(value), n: count()}", hourly));
  run.send(6 * kMinute, "in/a", "1");
  run.send(kHour, "in/a", "1");
  run.reload(kHour + kSecond, aggregating("window: 2m, fields: {n: count()}", hourly));
  run.tick(kDay);
  CHECK(run.said({"n"}) == "1h out 2");
}

TEST_CASE("more lateness does not reopen a window whose slices are gone") {
  Harness run(aggregating_by_ts("window: 1m, fields: {v: sum(v)}"));
  run.send(kMinute, "in/a", stamped_value(kSecond, 1));
  run.send(kMinute, "in/a", stamped_value(kMinute, 2));
  run.reload(kMinute, aggregating_by_ts("window: 1m, lateness: 1h, fields: {v: sum(v)}"));
  run.send(kMinute, "in/a", stamped_value(kSecond, 4));
  run.finish();
  CHECK(run.said({"v"}) == "1m out 1; 1m out 2");
}

TEST_CASE("a step of the wall clock loses no record, also through a window of windows") {
  for (const Duration step : {20'454 * kDay, -20'454 * kDay, 2 * kSecond, -2 * kSecond}) {
    Harness run(aggregating("window: 1m, fields: {n: count()}",
                            "- aggregate: {window: 5m, fields: {n: sum(n)}}"));
    run.send(10 * kSecond, "in/a", "1");
    run.send(70 * kSecond, "in/a", "1");
    run.step_wall_clock(80 * kSecond, step);
    run.send(90 * kSecond, "in/a", "1");
    run.tick(kHour);
    int total = 0;
    for (const Published& result : run.take()) {
      total += std::stoi(result["n"]);
    }
    CHECK_MESSAGE(total == 3, step);
  }
}

TEST_CASE("a key outlives its ttl while a window holds its record") {
  Harness run(aggregating("window: 1d, fields: {n: count()}", "", "", "ttl: 1h"));
  run.send(0, "in/a", "1");
  run.tick(2 * kDay);
  CHECK(run.said({"n"}) == "1d out 1");
}

TEST_CASE("the explanation names the path and the memory, and equal partials are shared") {
  CHECK(aggregate_explained("window: {size: 10m, every: 1s}, fields: {a: stddev(x), "
                            "b: variance(x) / count(), c: median(x), d: stddev(x) + 1}") ==
        "window of 10m every 1s\n"
        "records are taken in any order\n"
        "stddev(x), variance(x): two stacks over the slices\n"
        "count(): a running total that slices enter and leave\n"
        "median(x): a running total that slices enter and leave\n"
        "memory a key: up to " +
            std::string(sizeof(void*) == 8 ? "47" : "38") +
            " KiB in 600 slices, plus the values kept\n");
}

TEST_CASE("a key's state shows each open window as it stands") {
  Harness run(
      aggregating("window: [{name: t, size: 1m}, {name: s, gap: 5s}], fields: {n: count()}"));
  run.send(kSecond, "in/a", "1");
  std::string text;
  JsonWriter json(text);
  REQUIRE(run.engine().describe_keys("p", std::nullopt, 1, json));
  CHECK_MESSAGE(
      text.find(R"j({"window":"s","window_start":"2026-01-01T00:00:01Z",)j"
                R"j("window_end":"2026-01-01T00:00:06Z","count()":1}])j") != std::string::npos,
      text);
  run.tick(kHour);
  CHECK(run.said({"window", "n"}) == "6s out s 1; 1m out t 1");
}

TEST_CASE("a plugin's aggregate is compiled like a built-in one, but has a partial of its own") {
  Registry registry;
  registry.aggregates["wobble"] = window::builtin_aggregates().at("stddev");
  CHECK(std::ranges::count(plan::aggregate_names(registry), "wobble") == 1);
  Stream stream{std::make_shared<Layout>(Layout::Kind::kOpen)};
  const plan::AggregateSpec spec{
      .windows = {{.shape = plan::CountWindow{5, 5}}},
      .fields = {{"x", *expr::parse_expression("wobble(t) - stddev(t)")}}};
  const auto compiled = plan::compile_aggregate(spec, stream, registry);
  REQUIRE(compiled);
  const std::vector<std::string> explanation = plan::explain_aggregate(spec, *compiled->program);
  CHECK(explanation.at(2) == "wobble(t): read from one slice");
  CHECK(explanation.at(3) == "stddev(t): read from one slice");
}

TEST_CASE("what cannot work is refused, with the reason") {
  const auto field = [](std::string_view value, std::string_view words) {
    check_aggregate_refused("window: 1m, fields: {x: '" + std::string(value) + "'}", words);
  };
  field("temp + 1", "`last(temp)`");
  field("avgg(temp)", "did you mean `avg`");
  field("avg(max(temp))", "is an aggregate");
  field("max(a, b)", "greatest");
  field("corr(a)", "takes 2 arguments");
  field("percentile(a, 95)", "from 0 to 1");
  field("percentile(a, b)", "the same for every record");
  field("increase(a, 0)", "positive");
  field("time_avg(a)", "'hold'");
  field("abs(1) filter (where a)", "can only follow an aggregate");
  check_aggregate_refused("window: 1m, fields: {id: count()}", "the key field");
  check_aggregate_refused("window: 1m, fields: {window_end: count()}", "own field");
  check_aggregate_refused("window: 1m, lateness: 1s, fields: {x: collect(a)}",
                          "`collect(a)` needs");
  check_aggregate_refused("window: {count: 3}, lateness: 1s, fields: {x: count()}", "'delay'");
  check_aggregate_refused("window: {gap: 3s}, empty: true, fields: {x: count()}", "'empty' needs");
  check_aggregate_refused("window: {size: 1s, every: record}, early: 1s, fields: {x: count()}",
                          "'early' does nothing");
  check_aggregate_refused("window: {calendar: day, offset: 24h}, fields: {x: count()}", "shorter");
  check_aggregate_refused("window: {size: 30d, every: 10ms}, fields: {x: count()}",
                          "limits.memory");
}

}  // namespace
}  // namespace weir::test
