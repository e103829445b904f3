#include <fmt/core.h>

#include <random>

#include "plan/table_rows.h"
#include "support/harness.h"

namespace weir::test {
namespace {

std::string with_table(std::string_view table, std::string_view step) {
  return fmt::format(R"(
sources: {{s: {{topic: "in/{{unit}}"}}}}
tables: {{t: {{{}}}}}
pipelines:
  p: {{from: s, to: out, steps: [{}]}}
)",
                     table, step);
}

void set_units(Harness& run, Duration at, const std::map<std::string, int>& limits) {
  auto rows = plan::TableRows::with_columns({"unit", "limit"}, std::vector<std::string>{"unit"});
  for (const auto& [unit, limit] : limits) {
    REQUIRE(rows->add(std::array{Value::text(unit), Value::integer(limit)}));
  }
  const auto shared = std::make_shared<const plan::TableRows>(std::move(*rows));
  run.input(at, [&](engine::Engine& engine, Stamp now) { engine.set_table(now, 0, shared); });
}

TEST_CASE("a lookup equals a search of the table as it then was") {
  Harness run(with_table("file: t.csv, key: unit", "lookup: {table: t, where: value > t.limit}"));
  std::mt19937 random(1);  // NOLINT(cert-msc*): the same on every run.
  const auto draw = [&] { return static_cast<int>(random() % 6); };
  std::map<std::string, int> limits;
  for (int second = 0; second < 150; ++second) {
    const std::string unit = std::to_string(draw());
    if (draw() == 0) {
      limits[unit] = draw();
      limits.erase(std::to_string(draw()));
      set_units(run, second * kSecond, limits);
    }
    const int value = draw();
    run.send(second * kSecond, "in/" + unit, std::to_string(value));
    const bool matches = limits.contains(unit) && value > limits[unit];
    REQUIRE(run.take().at(0)["t.limit"] == (matches ? std::to_string(limits[unit]) : "null"));
  }
}

TEST_CASE("keys are compared as text, part by part") {
  Harness run(with_table(
      "key: [unit, n], rows: [{unit: 007, n: 1, x: a}, {unit: 7, n: 11, x: b}, {unit: 71, n: 1}]",
      "lookup: {table: t, as: row, unmatched: drop}"));
  run.send(0, "in/007", R"({"n":"1"})");
  run.send(0, "in/7", R"({"n":11})");
  run.send(0, "in/71", R"({"n":1})");
  run.send(0, "in/7", R"({"n":1})");
  run.send(0, "in/7", R"({"m":11})");
  CHECK(run.said({"unit", "row.x"}) == "0s out 007 a; 0s out 7 b; 0s out 71 null");
}

TEST_CASE("a reload keeps a file's rows, and brings its own for a table in the configuration") {
  Harness run(with_table("file: t.csv, key: unit", "lookup: t"));
  set_units(run, 0, {{"a", 1}});
  run.reload(0, with_table("file: t.csv, key: unit", "lookup: t, where: value > 0"));
  run.send(0, "in/a", "5");
  run.reload(0, with_table("rows: [{unit: a, limit: 2}], key: unit", "lookup: t"));
  run.send(0, "in/a", "5");
  CHECK(run.said({"t.limit"}) == "0s out 1; 0s out 2");
}

TEST_CASE("`watch` follows its table") {
  Harness run(with_table("file: t.csv, key: unit", "alert: {missing: 10m, watch: t}"));
  set_units(run, 0, {{"a", 0}, {"b", 0}});
  set_units(run, 5 * kMinute, {{"a", 0}, {"c", 0}});
  set_units(run, kHour, {{"c", 0}});
  CHECK(run.said({"unit", "state", "reason"}) ==
        "10m out a raised no_data; 15m out - - -; 15m out c raised no_data; 1h out a cleared "
        "reloaded");
}

}  // namespace
}  // namespace weir::test
