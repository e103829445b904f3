#include <fmt/core.h>

#include <random>

#include "support/limits.h"

namespace weir::test {
namespace {

std::string while_defrosting(std::string_view alert) {
  return with_limits(
      fmt::format("alert: [{{name: defrosting, when: defrost, internal: true}}, "
                  "{{name: warm, unless: [defrosting], {}}}]",
                  alert));
}

std::string listed_alerts(Harness& run) {
  std::string text;
  JsonWriter json(text);
  run.engine().describe_alerts(json);
  return text;
}

TEST_CASE("holding back: a raise stays held inside the hysteresis band") {
  Harness run(while_defrosting("when: t > -15, clear: t < -17"));
  run.send(0, "in/a", R"({"defrost":true,"t":-10})");
  run.send(kMinute, "in/a", R"({"t":-16})");
  run.send(2 * kMinute, "in/a", R"({"defrost":false})");
  run.send(3 * kMinute, "in/a", R"({"t":-16})");
  run.send(4 * kMinute, "in/a", R"({"t":-14})");
  CHECK(run.said({"state"}) == "4m out/a/warm raised");
}

TEST_CASE("holding back: so does one that was shelved") {
  Harness run(with_limits("alert: {when: t > -15, clear: t < -17}"));
  run.send(0, "in/a", R"({"t":-20})");
  run.command(0, {.verb = engine::Command::Verb::kShelve, .target = "p", .length = 10 * kMinute});
  run.send(kMinute, "in/a", R"({"t":-10})");
  run.send(2 * kMinute, "in/a", R"({"t":-16})");
  run.send(20 * kMinute, "in/a", R"({"t":-18})");
  CHECK(run.said({"state"}).empty());
}

TEST_CASE("holding back: a latched alert and a lower level that is met are announced") {
  for (const char* alert : {"when: t > -15, clear: reset",
                            "levels: [{severity: warning, when: t > -20}, "
                            "{severity: critical, when: t > -15, clear: t < -17}]"}) {
    Harness run(while_defrosting(alert));
    run.send(0, "in/a", R"({"defrost":true,"t":-10})");
    run.send(kMinute, "in/a", R"({"defrost":false,"t":-16})");
    CHECK(run.said({"state"}) == "1m out/a/warm raised");
  }
}

TEST_CASE("holding back: an internal alert is listed nowhere, and an edit to one clears") {
  Harness run(with_limits("alert: {when: t > 8}"));
  run.send(0, "in/a", R"({"t":9})");
  run.reload(kMinute, with_limits("alert: {when: t > 8, internal: true}"));
  run.send(kMinute, "in/b", R"({"t":9})");
  CHECK(listed_alerts(run) == "[]");
  CHECK(
      run.command(kMinute, {.verb = engine::Command::Verb::kShelve, .target = "p", .length = kHour})
          .ends_with("is internal, and gives no notice"));
  CHECK(run.engine().stats().pipelines[0].raised == 0);
  CHECK(run.said({"state", "reason"}) == "0s out/a/p raised null; 1m out/a/p cleared reloaded");
  run.reload(2 * kMinute, with_limits("alert: {when: t > 8}"));
  CHECK(run.said({"state"}) == "2m out/a/p raised; 2m out/b/p raised");
}

TEST_CASE("throttle: each alert's topic ends on how things stand, and none is sent too often") {
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Harness run(with_limits("alert: [{name: x, when: x}, {name: y, when: y}], throttle: 10s"));
    std::map<std::string, std::string> truth;
    for (Duration now = 0; now < 100 * kSecond; now += (1 + (random() % 5)) * kSecond) {
      const std::string name = random() % 2 == 0 ? "x" : "y";
      const bool on = random() % 2 == 0 || !truth.contains("out/a/" + name);
      truth["out/a/" + name] = on ? "raised" : "cleared";
      run.send(now, "in/a", fmt::format(R"({{"{}":{}}})", name, on));
    }
    run.tick(110 * kSecond);
    std::map<std::string, std::string> retained;
    std::map<std::string, Duration> sent_at;
    for (const Published& notice : run.take()) {
      retained[notice.topic] = notice["state"];
      CHECK((!sent_at.contains(notice.topic) || notice.at - sent_at[notice.topic] >= 10 * kSecond));
      sent_at[notice.topic] = notice.at;
    }
    CHECK(retained == truth);
  }
}

TEST_CASE("throttle: a delayed notice survives an edit, a forget and the end of a replay") {
  Harness run(with_limits("alert: {when: t > 8}, throttle: 1h"));
  run.send(0, "in/a", R"({"t":9})");
  run.send(kMinute, "in/a", R"({"t":1})");
  REQUIRE(run.said({"state"}) == "0s out/a/p raised");
  SUBCASE("edit") {
    run.reload(2 * kMinute, with_limits("alert: {when: t > 8}"));
    CHECK(run.said({"state"}) == "2m out/a/p cleared");
  }
  SUBCASE("forget") {
    run.command(2 * kMinute, {.verb = engine::Command::Verb::kForget, .target = "p", .key = "a"});
    CHECK(run.said({"state"}) == "2m out/a/p cleared; 2m out/a/p -");
  }
  SUBCASE("end") {
    run.finish();
    CHECK(run.said({"state"}) == "1m out/a/p cleared");
  }
}

TEST_CASE("holding back: a raise that is announced later says what was not heard") {
  Harness run(while_defrosting("when: t > -15, for: 10m"));
  run.send(0, "in/a", R"({"defrost":true,"t":-10})");
  run.set_connected(kMinute, false);
  run.set_connected(4 * kMinute, true);
  run.send(20 * kMinute, "in/a", R"({"defrost":false})");
  CHECK(run.said({"state", "unheard"}) == "20m out/a/warm raised 180");
}

TEST_CASE("holding back: a device that dies under an internal alert is reported") {
  Harness run(while_defrosting("when: t > -15, missing: 30m, repeat: 3h"));
  run.send(0, "in/dead", R"({"defrost":true,"t":-10})");
  run.send(0, "in/alive", R"({"defrost":true,"t":-10})");
  for (Duration now = kHour; now <= 5 * kHour; now += kHour) {
    run.send(now, "in/alive", R"({"defrost":true})");
  }
  CHECK(run.said({"reason"}) == "2h out/dead/warm no_data; 5h out/dead/warm no_data");
  run.send(6 * kHour, "in/dead", R"({"defrost":false,"t":-20})");
  CHECK(run.said({"state"}) == "6h out/dead/warm cleared");
}

TEST_CASE("holding back: a silence that an internal alert explains stays held") {
  const auto said_after_a_day = [](std::string_view stopped) {
    Harness run(fmt::format(R"(
sources: {{meters: {{topic: "meter/{{pump}}"}}, states: {{topic: "state/{{pump}}"}}}}
pipelines:
  quiet: {{from: meters, to: out, steps: [alert: {{missing: 5m, unless: [stopped]}}]}}
  stopped: {{to: told, {}}}
)",
                            stopped));
    run.send(0, "state/a", R"({"run":false})");
    run.send(0, "meter/a", R"({"run":false})");
    run.tick(kDay);
    return run.said({"reason"});
  };
  CHECK(said_after_a_day("from: meters, steps: [alert: {when: not run, internal: true}]") ==
        "2h out no_data");
  CHECK(said_after_a_day("from: states, steps: [alert: {when: not run, internal: true}]").empty());
  CHECK(said_after_a_day(
            "from: meters, steps: [alert: {when: not run, internal: true, clear_after: 7d}]")
            .empty());
  CHECK(said_after_a_day("from: meters, steps: [alert: {when: not run}]") == "0s told null");
}

}  // namespace
}  // namespace weir::test
