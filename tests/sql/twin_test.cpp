// Each form of SQL against the YAML that means the same, on random records out of order. The
// harness also restores each from its saved state all along.
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "support/harness.h"

namespace weir::test {
namespace {

constexpr std::string_view kInputs = R"yaml(
sources:
  s: {topic: "s/{room}/{id}", time: ts}
  f: {topic: "f/{id}", time: ts}
  g: {topic: "g/{pump}", time: ts}
tables:
  limits: {key: id, rows: [{id: a, high: 4}, {id: b, high: 7}]}
pipelines:
)yaml";

// Members in the order of their names.
std::string sorted_json(std::string_view json) {
  JsonParser parser(8);
  Arena arena;
  const Value object = *parser.parse(json, arena);
  std::vector<Member> members(object.as_map().begin(), object.as_map().end());
  std::ranges::sort(members, {}, &Member::name);
  return to_json(Value::map(members));
}

std::vector<std::string> results_of(const std::string& pipelines, unsigned seed) {
  constexpr int kRestoreEvery = 7;
  constexpr auto kTopics =
      std::to_array({"s/r/a", "s/r/a", "s/r/b", "s/q/c", "f/a", "f/b", "g/a", "g/c"});
  Harness run(std::string(kInputs) + pipelines, kRestoreEvery);
  std::mt19937 random(seed);
  for (int second = 0; second < 120; ++second) {
    const auto time = (kStart / kSecond) + second - static_cast<int>(random() % 3);
    const std::string value = random() % 8 == 0 ? "null" : std::to_string(random() % 10);
    run.send(second * kSecond, kTopics.at(random() % kTopics.size()),
             fmt::format(R"({{"ts":{},"n":{},"v":{}}})", time, second, value));
  }
  run.tick(kHour);
  std::vector<std::string> lines;
  for (const Published& out : run.take()) {
    lines.push_back(format_duration(out.at) + " " + sorted_json(out.payload));
  }
  return lines;
}

// `twin` is the inside of a pipeline; `feeders` are further pipelines that it reads.
void expect_twins(std::string_view sql, std::string_view twin, std::string_view feeders = "") {
  INFO(sql);
  for (unsigned seed = 0; seed < 2; ++seed) {
    CAPTURE(seed);
    const auto wanted =
        results_of(fmt::format("  p: {{delay: 3s, to: out, {}}}\n  {}", twin, feeders), seed);
    const auto got = results_of(fmt::format("  p: {{delay: 3s, to: out, sql: \"{}\"}}", sql), seed);
    REQUIRE(wanted.size() >= 3);
    CHECK(fmt::to_string(fmt::join(got, "\n")) == fmt::to_string(fmt::join(wanted, "\n")));
  }
}

TEST_CASE("columns and WHERE") {
  expect_twins("SELECT * FROM s", "from: s");
  expect_twins("select t.id, t.v * 2 twice, -v from s t where v > 3;",
               "from: s, steps: [where: v > 3, select: {twice: v * 2, -v: -v}]");
  expect_twins("SELECT *, v - prev(v) AS step FROM s",
               "from: s, steps: [set: {step: v - prev(v)}]");
}

TEST_CASE("every column reads the input, even where another takes its name") {
  const std::string swap = "from: s, steps: [set: {old: v, v: n, n: old}, select: ";
  expect_twins("SELECT n AS v, v AS n FROM s", swap + "[v, n]]");
  expect_twins("SELECT *, n AS v, v AS n FROM s", swap + "[ts, v, n]]");
}

TEST_CASE("the short window clause") {
  expect_twins("SELECT id, window_end, avg(v) AS mean FROM s WHERE v < 9 GROUP BY id WINDOW 10s",
               R"(from: s, by: id, steps: [where: v < 9,
      aggregate: {window: 10s, fields: {mean: avg(v)}}, select: [window_end, mean]])");
  expect_twins(
      "SELECT sum(v) AS total FROM s WINDOW 20s EVERY 3s HAVING total > 9 AND count(*) < 12",
      R"(from: s, by: [], steps: [
      aggregate: {window: {size: 20s, every: 3s}, fields: {total: sum(v), c: count()}},
      where: total > 9 and c < 12, select: [total]])");
}

TEST_CASE("a computed key hides no field") {
  expect_twins("SELECT v % 2 AS odd, count(*) AS c FROM s GROUP BY odd WINDOW 30s",
               R"(from: s, by: {odd: v % 2}, steps: [
      aggregate: {window: 30s, fields: {c: count()}}, select: [c]])");
  expect_twins("SELECT v % 2 AS v, max(v) AS top FROM s GROUP BY v % 2 WINDOW 30s",
               R"(from: s, by: {v % 2: v % 2}, steps: [
      aggregate: {window: 30s, fields: {top: max(v)}}, select: {v: "`v % 2`", top: top}])");
}

TEST_CASE("window table functions") {
  const auto expect_window = [](std::string_view function, std::string_view window) {
    expect_twins(fmt::format("SELECT window_start, last_value(v) AS v FROM {} "
                             "GROUP BY id, window_start, window_end",
                             function),
                 fmt::format("from: s, by: id, steps: [aggregate: {{window: {}, "
                             "fields: {{v: last(v)}}}}, select: [window_start, v]]",
                             window));
  };
  expect_window("TABLE(TUMBLE(TABLE s, DESCRIPTOR($time), INTERVAL '10' SECONDS))", "10s");
  expect_window("TUMBLE(TABLE s, DESCRIPTOR(ts), 10s, INTERVAL '-3' SECOND)",
                "{size: 10s, offset: 7s}");
  expect_window("HOP(TABLE s, DESCRIPTOR(ts), 4s, 10s)", "{size: 10s, every: 4s}");
  expect_window("SESSION(TABLE s PARTITION BY id, DESCRIPTOR(ts), 6s)", "{gap: 6s}");
}

TEST_CASE("OVER") {
  expect_twins(
      "SELECT v - avg(v) OVER (PARTITION BY id ORDER BY ts RANGE 9s PRECEDING) AS d FROM s",
      R"(from: s, by: id, steps: [
      aggregate: {window: {size: 9500ms, every: record}, fields: {d: v - avg(v)}}, select: [d]])");
  expect_twins(
      "SELECT *, sum(n) OVER w AS t, row_number() OVER w AS r FROM s "
      "WINDOW w AS (PARTITION BY room ORDER BY $time)",
      "from: s, by: room, steps: [set: {t: total(n), r: total(1)}]");
  expect_twins(
      "SELECT sum(n) OVER (ORDER BY ts ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) AS t, "
      "lag(v, 1, -1) OVER (ORDER BY ts) AS u FROM s",
      R"(from: s, by: [], steps: [select: {
      t: 'n + coalesce(prev(n), 0) + coalesce(prev(n, 2), 0)',
      u: 'nullif(coalesce(prev(coalesce(v, 99)), -1), 99)'}])");
}

TEST_CASE("interval joins") {
  expect_twins(
      "SELECT s.n, f.n AS m FROM s JOIN f ON s.id = f.id AND s.v < f.v "
      "AND f.ts BETWEEN s.ts - INTERVAL '2' SECOND AND s.ts + INTERVAL '9' SECOND",
      R"(from: s, by: id, steps: [
      join: {with: f, before: 2s, after: 9s, where: v < f.v}, select: {n: n, m: f.n}])");
  expect_twins("SELECT * FROM s, f AS o WHERE s.id = o.id AND o.$time - s.$time BETWEEN -5s AND 5s",
               "from: s, by: id, steps: [join: {with: f, as: o, within: 5s}]");
  expect_twins(
      "SELECT l.*, r.n AS m FROM s l LEFT JOIN f r "
      "ON l.id = r.id AND r.$time - l.$time BETWEEN 0 AND 4s",
      R"(from: s, by: id, steps: [join: {with: f, after: 4s, unmatched: keep},
      select: {room: room, ts: ts, n: n, v: v, m: f.n}])");
}

TEST_CASE("a join on fields of different names, which reads both times") {
  expect_twins(
      "SELECT s.$time AS ours, g.$time AS theirs, pump FROM s JOIN g "
      "ON g.pump = s.id AND g.ts BETWEEN s.ts - 6s AND s.ts + 6s",
      R"(from: s, by: id, steps: [set: {ours: $time}, join: {with: h, within: 6s},
      select: {ours: ours, theirs: h.at, pump: h.pump}])",
      "h: {from: g, delay: 3s, by: {id: pump}, steps: [set: {at: $time}]}");
}

TEST_CASE("a join with the other side's last record") {
  expect_twins(
      "SELECT s.n, f.n AS m FROM s JOIN f FOR SYSTEM_TIME AS OF s.ts "
      "ON s.id = f.id AND f.ts > s.ts - 8s",
      "from: s, by: id, steps: [join: {with: f, latest: 8s}, select: {n: n, m: f.n}]");
}

TEST_CASE("lookup joins") {
  expect_twins("SELECT room, v, high FROM s LEFT JOIN limits USING (id)",
               "from: s, steps: [lookup: {table: limits}, select: {v: v, high: limits.high}]");
  expect_twins(
      "SELECT l.id, v - l.high AS excess FROM s "
      "JOIN limits FOR SYSTEM_TIME AS OF PROCTIME() AS l ON s.id = l.id WHERE v > l.high",
      R"(from: s, steps: [lookup: {table: limits, unmatched: drop},
      where: v > limits.high, select: {excess: v - limits.high}])");
}

TEST_CASE("UNION ALL") {
  expect_twins("SELECT * FROM s UNION ALL SELECT * FROM f", "from: [s, f]");
  expect_twins("SELECT v AS x FROM s UNION ALL (SELECT -v FROM f WHERE v > 2)", "from: [a, b]",
               "a: {from: s, steps: [select: {x: v}]}\n"
               "  b: {from: f, steps: [where: v > 2, select: {x: -v}]}");
}

TEST_CASE("sub-queries") {
  const std::string inner = "(SELECT id, room, sum(v) AS t FROM s GROUP BY id, room WINDOW 5s)";
  expect_twins("SELECT max(t) AS top FROM " + inner + " GROUP BY room, id WINDOW 20s",
               R"(from: s, by: [id, room], steps: [aggregate: {window: 5s, fields: {t: sum(v)}},
      aggregate: {window: 20s, fields: {top: max(t)}}, select: [top]])");
  expect_twins("SELECT max(t) AS top FROM " + inner + " GROUP BY room WINDOW 20s",
               R"(from: a, by: room, steps: [
      aggregate: {window: 20s, fields: {top: max(t)}}, select: [top]])",
               "a: {from: s, delay: 3s, steps: [aggregate: {window: 5s, fields: {t: sum(v)}}]}");
}

TEST_CASE("MATCH_RECOGNIZE") {
  const auto expect_pattern = [](std::string_view skip, std::string_view overlap) {
    expect_twins(
        fmt::format("SELECT * FROM s MATCH_RECOGNIZE (PARTITION BY id ORDER BY ts "
                    "MEASURES FIRST(H.n) AS began, SUM(H.v) AS total, L.n AS ended {} "
                    "PATTERN (H+ L) WITHIN 20s DEFINE H AS H.v > 3, L AS v <= 3)",
                    skip),
        fmt::format(R"(from: s, by: id, steps: [pattern: {{match: H+ L, strict: true, within: 20s,
      overlap: {}, define: {{H: v > 3, L: v <= 3}},
      fields: {{began: first(H.n), total: sum(H.v), ended: L.n}}}}, select: [began, total, ended]])",
                    overlap));
  };
  expect_pattern("", "false");
  expect_pattern("ONE ROW PER MATCH AFTER MATCH SKIP TO NEXT ROW", "true");
}

TEST_CASE("a frame of rows equals a plain loop, also over many slices") {
  for (const std::size_t rows : {0U, 1U, 5U, 40U}) {
    CAPTURE(rows);
    Harness run(fmt::format(R"(
sources: {{s: {{topic: s}}}}
pipelines:
  p:
    sql: SELECT max(v) OVER w AS top, count(v) OVER w AS known FROM s
      WINDOW w AS (ORDER BY $time ROWS {} PRECEDING)
    to: out
)",
                            rows));
    std::mt19937 random(1);
    std::vector<int> values;
    for (int i = 0; i < 100; ++i) {
      values.push_back(static_cast<int>(random() % 1000));
      if (i == 50) {
        run.step_wall_clock(i / 3 * kSecond, -kHour);
      }
      run.send(i / 3 * kSecond, "s", fmt::format(R"({{"v":{}}})", values.back()));
      const auto frame = std::span(values).last(std::min(values.size(), rows + 1));
      const std::vector<Published> out = run.take();
      REQUIRE(out.size() == 1);
      CHECK(out[0]["top"] == std::to_string(std::ranges::max(frame)));
      CHECK(out[0]["known"] == std::to_string(frame.size()));
    }
  }
}

TEST_CASE("a left join whose partners all lie far in the past waits for nothing") {
  Harness run(R"(
sources: {s: {topic: s}, f: {topic: f}}
pipelines:
  p:
    sql: SELECT s.n, f.n AS m FROM s LEFT JOIN f ON f.$time BETWEEN s.$time - 1h AND s.$time - 10m
    to: out
)");
  run.send(0, "f", R"({"n":1})");
  run.send(5 * kMinute, "s", R"({"n":2})");
  run.send(10 * kMinute, "s", R"({"n":3})");
  run.tick(kDay);
  CHECK(run.said({"n", "m"}) == "5m out 2 null; 10m out 3 1");
}

TEST_CASE("an alert behind HAVING clears") {
  Harness run(R"(
sources: {s: {topic: in}}
pipelines:
  p:
    sql: SELECT max(value) AS top FROM s WINDOW 1m HAVING max(value) > 8
    steps: [alert: {when: top > 8}]
    to: out
)");
  run.send(0, "in", "9");
  run.send(kMinute, "in", "1");
  run.tick(kHour);
  CHECK(run.said({"state"}) == "1m out raised; 2m out cleared");
}

TEST_CASE("an edit to HAVING keeps the open windows") {
  const auto file = [](int least) {
    return fmt::format(R"(
sources: {{s: {{topic: s}}}}
pipelines:
  p: {{to: out, sql: SELECT sum(v) AS total FROM s WINDOW 1m HAVING sum(v) > {}}}
)",
                       least);
  };
  Harness run(file(100));
  run.send(kSecond, "s", R"({"v":3})");
  run.reload(2 * kSecond, file(5));
  run.send(3 * kSecond, "s", R"({"v":4})");
  run.tick(kMinute);
  CHECK(run.said({"total"}) == "1m out 7");
}

}  // namespace
}  // namespace weir::test
