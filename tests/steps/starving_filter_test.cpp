#include <fmt/core.h>

#include <random>

#include "support/limits.h"

namespace weir::test {
namespace {

bool is_starving(const std::string& steps) {
  const auto plan = load_plan(with_limits(steps));
  return std::get<plan::Where>(plan->pipelines[0].steps[0].work).starves_alert;
}

TEST_CASE("starving filter: it is one that rejects every record which could clear the alert") {
  const auto starves = [](std::string_view filter, std::string_view alert) {
    return is_starving(fmt::format("where: {}, alert: {{when: {}}}", filter, alert));
  };
  CHECK(starves("t > 8", "t > 8"));
  CHECK(starves("t >= -10 and mode = 'run'", "t > -15"));
  CHECK(starves("t > 5", "t > 8, clear: t < 4"));
  CHECK(starves("door = 'open'", "door = 'open', for: 1m"));
  CHECK(starves("a > b", "a > b"));
  CHECK_FALSE(starves("t > 5", "t > 8"));
  CHECK_FALSE(starves("t between -50 and 60", "t > 8"));
  CHECK_FALSE(starves("t > 8 or mode = 'run'", "t > 8"));
  CHECK_FALSE(starves("t is not null", "t > 8"));
  CHECK_FALSE(starves("t > 8", "t > 8, clear_after: 1m"));
  CHECK_FALSE(is_starving("where: t > 8, set: {t: t - 5}, alert: {when: t > 8}"));
}

TEST_CASE("starving filter: the alert behaves as with no filter, and nothing else notices") {
  const auto configuration = [](std::string_view alert_reads, std::string_view filter) {
    return fmt::format(R"(
sources: {{s: {{topic: "in/{{device}}"}}}}
pipelines:
  hot: {{from: s, steps: [where: {}, select: [t]], to: hot}}
  count: {{from: hot, steps: [aggregate: {{window: {{count: 2}}, fields: {{sum: sum(t)}}}}], to: sum}}
  low: {{from: hot, steps: [alert: {{when: t < 8}}], to: "low/{{device}}"}}
  warm: {{from: {}, steps: [alert: {{when: t > 5, for: 2s}}], to: "warm/{{device}}"}}
)",
                       filter, alert_reads);
  };
  for (unsigned seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Harness starved(configuration("hot", "t > 5"));
    Harness fed(configuration("s", "t > 5"));
    for (Duration now = 0; now < 80 * kSecond; now += kSecond) {
      const std::string payload = fmt::format(R"({{"t":{}}})", 3 + (random() % 8));
      starved.send(now, "in/a", payload);
      fed.send(now, "in/a", payload);
    }
    const auto by_topic = [](Harness& run) {
      std::map<std::string, std::string> said;
      for (const Published& out : run.take()) {
        said[out.topic] += fmt::format("{} {} {} {};", out.at, out["state"], out["t"], out["sum"]);
      }
      return said;
    };
    const auto expected = by_topic(fed);
    REQUIRE(expected.at("warm/a").find("cleared") != std::string::npos);
    CHECK(by_topic(starved) == expected);
  }
}

TEST_CASE("starving filter: a rejected record raises nothing, and an empty window clears") {
  Harness run(with_limits("where: t > 8, alert: {when: t > 5}"));
  run.send(0, "in/a", R"({"t":6})");
  run.send(kMinute, "in/a", R"({"t":9})");
  run.send(2 * kMinute, "in/a", R"({"t":6})");
  run.send(3 * kMinute, "in/a", R"({"t":5})");
  CHECK(run.said({"state"}) == "1m out/a/p raised; 3m out/a/p cleared");

  Harness counted(with_limits(
      "aggregate: {window: 1m, fields: {n: count()}}, where: n > 0, alert: {when: n > 0}"));
  counted.send(0, "in/a", "1");
  counted.tick(kHour);
  CHECK(counted.said({"state"}) == "1m out/a/p raised; 2m out/a/p cleared");
}

TEST_CASE("starving filter: it is found through the fields that are computed after it") {
  for (const char* steps : {"set: {f: t * 1.8 + 32}, alert: {when: f > 46}",
                            "select: {warm: t > 8}, alert: {when: warm}",
                            "set: {t: t - 8}, set: {over: t}, alert: {when: over > 0}"}) {
    CAPTURE(steps);
    Harness run(with_limits(fmt::format("where: t > 8, {}", steps)));
    run.send(0, "in/a", R"({"t":9})");
    run.send(kMinute, "in/a", R"({"t":1})");
    CHECK(run.said({"state"}) == "0s out/a/p raised; 1m out/a/p cleared");
  }
  CHECK_FALSE(is_starving("where: t > 8, set: {f: t * 2}, alert: {when: f > 20}"));
}

}  // namespace
}  // namespace weir::test
