#include <fmt/core.h>

#include "support/harness.h"

namespace weir::test {
namespace {

using Verb = engine::Command::Verb;

std::string watching(std::string_view steps, std::string_view to = "out/{device}") {
  return fmt::format(R"(
sources: {{s: {{topic: "in/{{room}}/{{device}}"}}}}
pipelines: {{p: {{from: s, to: "{}", steps: [{}]}}}}
)",
                     to, steps);
}

std::string listed(Harness& run, std::string_view path) {
  std::string text;
  JsonWriter json(text);
  run.engine().describe_alerts(json);
  return json_field(text, path);
}

TEST_CASE("a new threshold keeps the raised alert, and a new wait applies at once") {
  Harness run(watching("alert: {when: value > 5, for: 10m}"));
  run.send(0, "in/r/a", "9");
  run.send(8 * kMinute, "in/r/b", "9");
  run.reload(11 * kMinute, watching("alert: {when: value > 6, for: 4m}"));
  run.send(20 * kMinute, "in/r/a", "6");
  CHECK(run.said({"state", "reason"}) ==
        "10m out/a raised null; 12m out/b raised null; 20m out/a cleared null");
}

TEST_CASE("adding max to a window keeps its avg") {
  Harness run(watching("aggregate: {window: 1m, fields: {mean: avg(t)}}"));
  run.send(kSecond, "in/r/a", R"({"t":10})");
  const std::string edited =
      watching("aggregate: {window: 1m, fields: {top: max(t), mean: avg(t)}}");
  const std::vector<engine::StateChange> changes = run.engine().preview_reload(load_plan(edited));
  REQUIRE_FALSE(changes.empty());
  CHECK(std::ranges::all_of(changes, &engine::StateChange::kept));
  run.reload(2 * kSecond, edited);
  run.send(3 * kSecond, "in/r/a", R"({"t":2})");
  run.send(61 * kSecond, "in/r/a", R"({"t":4})");
  run.tick(kHour);
  CHECK(run.said({"mean", "top"}) == "1m out/a 6 null; 2m out/a 4 4");
}

TEST_CASE("removing a rule with 50 raised alerts sends 50 clears") {
  Harness run(watching("alert: {when: value > 5}"), 20);
  for (int i = 0; i < 60; ++i) {
    run.send(0, fmt::format("in/r/{}", i), i < 50 ? "9" : "1");
  }
  run.take();
  const std::string edited = watching("where: value > 100");
  const engine::StateChange change = run.engine().preview_reload(load_plan(edited)).at(0);
  CHECK_FALSE(change.kept);
  CHECK(change.raised == 50);
  run.reload(kSecond, edited);
  const std::vector<Published> out = run.take();
  CHECK(out.size() == 50);
  CHECK(std::ranges::all_of(out, [](const Published& notice) {
    return notice["state"] == "cleared" && notice["reason"] == "reloaded";
  }));
}

TEST_CASE("a reload leaves no alarm stuck") {
  Harness run(watching("alert: {when: value > 5, missing: 1m, watch: [{room: r, device: w}]}"));
  run.send(0, "in/r/a", "1");
  run.tick(kMinute);
  run.take();
  SUBCASE("when a key leaves watch") {
    run.reload(kHour, watching("alert: {when: value > 5, missing: 1m}"));
    CHECK(run.said({"state", "reason"}) == "1h out/w cleared reloaded");
  }
  SUBCASE("when missing goes") {
    run.reload(kHour, watching("alert: {when: value > 5}"));
    CHECK(run.said({"reason"}) == "1h out/w reloaded; 1h out/a reloaded");
  }
  SUBCASE("when its topic moves") {
    run.reload(kHour,
               watching("alert: {when: value > 5, missing: 1m, watch: [{room: r, device: w}]}",
                        "new/{device}"));
    CHECK(run.said({"state"}) == "1h out/w -; 1h out/a -; 1h new/w raised; 1h new/a raised");
  }
}

TEST_CASE("acknowledging stops reminders, and a cleared alert stays listed until then") {
  Harness run(watching("alert: {when: value > 5, repeat: 10m}"));
  run.send(0, "in/r/a", "9");
  const std::string id = run.take().at(0)["alert_id"];
  CHECK(run.command(kMinute, {.alert_id = id, .who = "night shift", .why = "defrost"}) == "1");
  CHECK(listed(run, "0.acknowledged.by") == "night shift");
  run.send(kHour, "in/r/a", "1");
  CHECK(run.said({"state"}) == "1h out/a cleared");
  CHECK(listed(run, "0") == "null");

  run.send(kHour, "in/r/a", "9");
  run.send(kHour, "in/r/a", "1");
  CHECK(listed(run, "0.state") == "cleared");
  CHECK(run.command(kHour, {.alert_id = id}).ends_with("is stale or unknown"));
  CHECK(run.command(kHour, {.target = "p", .key = "device=b"}) == "'p' has no key 'device=b'");
  CHECK(run.command(kHour, {.target = "p", .key = "device=a"}) == "1");
  CHECK(listed(run, "0") == "null");

  CHECK(json_field(run.sink().logged.at(1), "event") == "acknowledged");
  CHECK(json_field(run.sink().logged.at(1), "why") == "defrost");
}

TEST_CASE("a shelved alert is announced afterwards, and only if still raised") {
  Harness run(watching("alert: {when: value > 5}"));
  run.send(0, "in/r/a", "1");
  run.send(0, "in/r/b", "1");
  CHECK(run.command(0, {.verb = Verb::kShelve, .target = "p", .length = kHour}) == "2");
  run.send(kMinute, "in/r/a", "9");
  run.send(kMinute, "in/r/b", "9");
  run.send(2 * kMinute, "in/r/b", "1");
  run.tick(kDay);
  CHECK(run.said({"state", "since"}) == "1h out/a raised 2026-01-01T00:01:00Z");
}

TEST_CASE("a name that an alert shares with its pipeline means that alert alone") {
  Harness run(R"(
sources: {s: {topic: "in/{device}"}}
pipelines:
  warm:
    from: s
    steps:
      - alert: [{name: warm, when: value > 5}, {name: thawed, when: value > 8}]
    to: "out/{alert}"
)");
  run.send(0, "in/a", "1");
  CHECK(run.command(0, {.verb = Verb::kShelve, .target = "warm", .length = kHour}) == "1");
  run.send(kMinute, "in/a", "9");
  CHECK(run.said({"state"}) == "1m out/thawed raised");
}

TEST_CASE("forget clears the alert, erases its retained notice and drops the key") {
  Harness run(watching("alert: {when: value > 5, missing: 1h}"));
  run.send(0, "in/r/a", "9");
  CHECK(run.command(0, {.verb = Verb::kForget, .target = "p"}) == "name the key to forget");
  CHECK(run.command(0, {.verb = Verb::kForget, .target = "p", .key = "r/a"}) == "1");
  run.tick(kDay);
  CHECK(run.said({"reason"}) == "0s out/a null; 0s out/a forgotten; 0s out/a -");
  CHECK(run.engine().stats().pipelines[0].keys == 0);
}

TEST_CASE("a key's state can be shown, and a tap outlasts a reload") {
  const std::string yaml = watching("alert: {when: value > 5, for: 10m}");
  Harness run(yaml);
  CHECK(run.engine().set_tapped("s", true));
  run.reload(0, yaml);
  run.send(0, "in/r/a", "9");
  CHECK(json_field(run.sink().taps.at(0), "record.device") == "a");

  std::string state;
  JsonWriter json(state);
  REQUIRE(run.engine().describe_keys("p", "r/a", 10, json));
  CHECK(json_field(state, "keys.0.steps.0.state.alerts.0.raises_at") == "2026-01-01T00:10:00Z");
  CHECK_FALSE(run.engine().describe_keys("q", std::nullopt, 10, json));
}

}  // namespace
}  // namespace weir::test
