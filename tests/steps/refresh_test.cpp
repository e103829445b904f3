#include <fmt/core.h>

#include "support/limits.h"

namespace weir::test {
namespace {

void set_high(Harness& run, Duration at, const std::string& high) {
  set_limits(run, at, {"high"}, {{"a", high}});
}

std::string blind_keys(Harness& run) {
  const std::vector<engine::BlindAlert> blind = run.engine().stats().pipelines[0].blind_alerts;
  return blind.empty() || blind[0].key_count == 0 ? "" : blind[0].keys_text();
}

std::string warnings_for(const std::string& yaml) {
  const config::Loaded loaded = config::load_text(yaml);
  REQUIRE(loaded.plan);
  return config::format_diagnostics(loaded.diagnostics);
}

TEST_CASE("refresh: a heartbeat hides no reading, also beside it in one object") {
  Harness run(with_limits(
      "lookup: limits, alert: {when: body.t > limits.high, message: '{body.t}>{limits.high}'}"));
  set_high(run, 0, "8");
  run.send(kMinute, "in/a", R"({"body":{"t":6}})");
  run.send(2 * kMinute, "in/a", R"({"body":{"battery":90}})");
  set_high(run, 3 * kMinute, "5");
  set_high(run, 4 * kMinute, "7");
  CHECK(run.said({"state", "message"}) == "3m out/a/p raised 6>5; 4m out/a/p cleared 6>7");
  CHECK(run.engine().stats().pipelines[0].records_in == 2);
}

TEST_CASE("refresh: each condition takes its own last reading") {
  Harness run(with_limits(R"(lookup: limits, alert: {levels: [
      {severity: warning, when: t > limits.high}, {severity: critical, when: smoke}]})"));
  set_high(run, 0, "8");
  run.send(kMinute, "in/a", R"({"t":6})");
  run.send(2 * kMinute, "in/a", R"({"smoke":false})");
  set_high(run, 3 * kMinute, "5");
  CHECK(run.said({"state", "severity"}) == "3m out/a/p raised warning");
}

TEST_CASE("refresh: an old reading does not undo a reset") {
  Harness run(with_limits("lookup: limits, alert: {when: t > limits.high, clear: reset}"));
  set_high(run, 0, "8");
  run.send(kMinute, "in/a", R"({"t":9})");
  run.send(2 * kMinute, "in/a", R"({"reset":true})");
  set_high(run, 3 * kMinute, "7");
  CHECK(run.said({"state"}) == "1m out/a/p raised; 2m out/a/p cleared");
}

TEST_CASE("refresh: a remembering call repeats its answer and learns nothing") {
  for (const char* steps :
       {"set: {rise: t - prev(t)}, lookup: limits, alert: {when: rise > limits.high}",
        "lookup: limits, alert: {when: t - prev(t) > limits.high}"}) {
    Harness run(with_limits(steps));
    set_high(run, 0, "5");
    run.send(kMinute, "in/a", R"({"t":1})");
    run.send(2 * kMinute, "in/a", R"({"t":5})");
    run.send(3 * kMinute, "in/a", "{}");
    set_high(run, 4 * kMinute, "3");
    run.send(5 * kMinute, "in/a", R"({"t":9})");
    run.send(6 * kMinute, "in/a", R"({"t":9})");
    CHECK(run.said({"state"}) == "4m out/a/p raised; 6m out/a/p cleared");
  }
}

TEST_CASE("refresh: a record that is filtered out is not judged, but renews a value") {
  Harness run(
      with_limits("set: {f: 'latest(flow, 1m)'}, where: run is not null, "
                  "alert: {when: 'run and coalesce(f < 5, true)'}"));
  run.send(0, "in/a", R"({"flow":9})");
  run.send(kSecond, "in/a", R"({"run":true})");
  run.send(50 * kSecond, "in/a", R"({"flow":9})");
  run.tick(kHour);
  CHECK(run.said({"state"}) == "1m50s out/a/p raised");
}

TEST_CASE("refresh: it neither ends a silence nor restarts clear_after") {
  Harness silent(with_limits("lookup: limits, alert: {when: t > limits.high, missing: 10m}"));
  set_high(silent, 0, "8");
  silent.send(0, "in/a", R"({"t":6})");
  set_high(silent, 5 * kMinute, "7");
  set_high(silent, 20 * kMinute, "5");
  CHECK(silent.said({"state", "reason"}) == "10m out/a/p raised no_data");

  Harness event(with_limits("lookup: limits, alert: {when: t > limits.high, clear_after: 10m}"));
  set_high(event, 0, "8");
  event.send(0, "in/a", R"({"t":6})");
  set_high(event, 4 * kMinute, "5");
  set_high(event, 20 * kMinute, "8");
  set_high(event, 21 * kMinute, "4");
  CHECK(event.said({"state", "reason"}) == "4m out/a/p raised null; 10m out/a/p cleared expired");
}

TEST_CASE("refresh: a record that waits out its delay meets the limit of the present") {
  Harness run(with_limits("lookup: limits, alert: {when: t > limits.high}", "", "delay: 1m"));
  set_high(run, 0, "8");
  run.send(0, "in/a", R"({"t":6})");
  set_high(run, 30 * kSecond, "5");
  run.tick(kHour);
  CHECK(run.said({"state", "data.limits.high"}) == "1m out/a/p raised 5");
}

TEST_CASE("refresh: the latest result of a window meets a new limit") {
  Harness run(
      with_limits("aggregate: {window: 1m, fields: {mean: avg(t)}}, lookup: limits, "
                  "alert: {when: mean > limits.high}"));
  set_high(run, 0, "8");
  run.send(0, "in/a", R"({"t":6})");
  set_high(run, 10 * kMinute, "5");
  CHECK(run.said({"state"}) == "10m out/a/p raised");
}

TEST_CASE("refresh: what is needed of a large record is kept") {
  Harness run(
      with_limits("set: {t: t / 10, rise: t - prev(t)}, lookup: limits, "
                  "alert: {when: t + rise > limits.high}"));
  set_high(run, 0, "8");
  for (int i = 0; i < 2; ++i) {
    run.send(0, "in/a", fmt::format(R"({{"t":60,"image":"{}"}})", std::string(9000, 'x')));
  }
  set_high(run, kMinute, "5");
  CHECK(run.said({"state", "data.t", "data.image"}) == "1m out/a/p raised 6 null");
}

TEST_CASE("refresh: a change of the table leaves the keys of other rows unsaved") {
  Harness run(with_limits("lookup: limits, alert: {when: t > limits.high}"));
  set_limits(run, 0, {"high"}, {{"a", "8"}, {"b", "8"}});
  run.send(0, "in/a", R"({"t":6})");
  run.send(0, "in/b", R"({"t":6})");
  SavedRows rows;
  run.engine().save(engine::Save::kChanged, rows);
  rows.rows.clear();
  set_limits(run, kMinute, {"high"}, {{"a", "7"}, {"b", "8"}});
  run.engine().save(engine::Save::kChanged, rows);
  CHECK(std::ranges::count_if(rows.rows, [](const auto& row) { return row.first[0] == 'k'; }) == 1);
}

TEST_CASE("refresh: an edit that reads other fields judges the last reading anew") {
  Harness run(with_limits("alert: {when: t > 8, missing: 1h}"));
  run.send(0, "in/a", R"({"t":9,"door":false})");
  run.reload(kMinute, with_limits("alert: {when: t > 8 and not door, missing: 1h}"));
  run.reload(2 * kMinute,
             with_limits("lookup: limits, alert: {when: t > limits.high, missing: 1h}"));
  set_high(run, 3 * kMinute, "5");
  run.tick(2 * kHour);
  CHECK(run.said({"state", "reason"}) ==
        "0s out/a/p raised null; 1m out/a/p cleared reloaded; 1m out/a/p raised null; "
        "2m out/a/p cleared reloaded; 3m out/a/p raised null; 1h2m out/a/p raised no_data");
}

TEST_CASE("refresh: an alert that starts empty keeps a notice that the same reload has caused") {
  const auto configuration = [](int limit, std::string_view when) {
    return fmt::format(
        "sources: {{s: {{topic: 'in/{{device}}'}}}}\npipelines:\n"
        "  p: {{from: s, steps: [alert: {{when: t > {}}}]}}\n"
        "  q: {{from: p, steps: [alert: {{when: {}}}], to: 'out/{{device}}'}}\n",
        limit, when);
  };
  Harness run(configuration(8, "state == 'raised'"));
  run.send(0, "in/a", R"({"t":9})");
  run.send(kMinute, "in/a", R"({"t":6})");
  run.reload(2 * kMinute, configuration(5, "state == 'raised' and severity == 'warning'"));
  CHECK(run.said({"state"}) == "0s out/a raised; 1m out/a cleared; 2m out/a raised");
}

TEST_CASE("refresh: an edit is judged at once while another alert waits for its new table") {
  Harness run(with_limits("alert: {when: t > 8}"));
  run.send(0, "in/a", R"({"t":6})");
  run.reload(kMinute, with_limits("lookup: limits, alert: [{name: p, when: t > 5}, "
                                  "{name: q, when: t > limits.high}]"));
  CHECK(run.said({"state"}) == "1m out/a/p raised");
}

TEST_CASE("refresh: a reading whose meaning an edit has changed is not judged") {
  Harness run(with_limits("set: {t: t * 10}, alert: {when: t > 80}"));
  run.send(0, "in/a", R"({"t":6})");
  run.reload(kMinute, with_limits("alert: {when: t > 8}"));
  CHECK(run.said({"state"}).empty());
}

TEST_CASE("refresh: a record kept without a call's answer waits for the next") {
  Harness run(with_limits("alert: {when: t > 100}"));
  run.send(0, "in/a", R"({"t":6})");
  run.reload(kMinute, with_limits("alert: {when: 'coalesce(latest(t, 1m) < 5, true)'}"));
  run.send(10 * kMinute, "in/a", R"({"t":6})");
  run.tick(kHour);
  CHECK(run.said({"state"}) == "11m out/a/p raised");
}

TEST_CASE("refresh: check warns of a cause that is out of reach") {
  const std::string window = "aggregate: {window: 1m, fields: {top: max(over), n: count()}}, ";
  const std::string early = "lookup: limits, set: {over: t - limits.high}, " + window;
  CHECK(warnings_for(with_limits(early + "alert: {when: top > 0}"))
            .find("when the table `limits` changes") != std::string::npos);
  CHECK(warnings_for(
            with_limits("set: {over: 'latest(t, 1m)'}, " + window + "alert: {when: top > 0}"))
            .find("runs out") != std::string::npos);
  CHECK(warnings_for(with_limits(early + "alert: {when: n > 0}")).empty());
  CHECK(warnings_for(with_limits(window + "lookup: limits, alert: {when: top > limits.high}"))
            .empty());
}

TEST_CASE("refresh: check warns of a cause on a join's other side") {
  const auto warnings_if = [](std::string_view when) {
    return warnings_for(fmt::format(R"yaml(
sources: {{s: {{topic: "in/{{device}}"}}, f: {{topic: "flow/{{device}}"}}}}
pipelines:
  meter: {{from: f, steps: [set: {{flow: "latest(rate, 1m)"}}]}}
  p: {{from: s, to: out, steps: [join: {{with: meter, latest: 1h}}, alert: {{when: {}}}]}}
)yaml",
                                    when));
  };
  CHECK(warnings_if("meter.flow is null").find("runs out") != std::string::npos);
  CHECK(warnings_if("meter.rate < 5").empty());
}

TEST_CASE("settings: a table gives waits and severity, also to a key that never sent") {
  Harness run(
      with_limits("lookup: limits, alert: {missing: limits.quiet, repeat: limits.again, "
                  "severity: limits.rank, watch: limits, message: '{limits.name}'}"));
  const std::vector<std::string> columns = {"quiet", "again", "rank", "name"};
  set_limits(run, 0, columns,
             {{"a", "10m", "900", "critical", "Ice"}, {"b", "", "", "urgent", "Milk"}});
  run.tick(30 * kMinute);
  CHECK(blind_keys(run) == "1 key: b (`missing` is unknown)");
  set_limits(run, 30 * kMinute, columns, {{"b", "35m", "", "urgent", "Milk"}});
  run.tick(2 * kHour);
  CHECK(run.said({"state", "severity", "reminder", "message"}) ==
        "10m out/a/p raised critical null Ice; 25m out/a/p raised critical 1 Ice; "
        "30m out/a/p cleared critical null null; 35m out/b/p raised warning null Milk");
  CHECK(blind_keys(run).empty());
}

TEST_CASE("settings: the severity follows the reading, and a payload cannot flood reminders") {
  Harness run(with_limits(
      R"yaml(alert: {when: t > 8, severity: "if(t > 20, 'critical', 'info')", repeat: (every)})yaml"));
  run.send(0, "in/a", R"({"t":9})");
  run.send(kMinute, "in/a", R"({"t":21,"every":0.000001})");
  run.tick(kMinute + kSecond);
  CHECK(run.said({"severity", "reminder"}) ==
        "0s out/a/p info null; 1m out/a/p critical null; 1m1s out/a/p critical 1");
}

TEST_CASE("settings: a heartbeat changes none while `missing` is unknown") {
  Harness run(with_limits("alert: {when: t > 8, for: (wait), missing: (quiet), severity: (rank)}"));
  run.send(0, "in/a", R"({"t":9,"wait":300,"rank":"critical"})");
  run.send(kMinute, "in/a", R"({"battery":90})");
  run.tick(kHour);
  CHECK(run.said({"severity"}) == "5m out/a/p critical");
}

TEST_CASE("settings: an edit to an expression ends no wait early") {
  Harness run(with_limits("alert: {when: t > 8, for: 10m}"));
  run.send(0, "in/a", R"({"t":9})");
  run.reload(kMinute, with_limits("lookup: limits, alert: {when: t > 8, for: limits.high}"));
  set_high(run, 2 * kMinute, "5m");
  run.tick(kHour);
  CHECK(run.said({"state"}) == "5m out/a/p raised");
}

TEST_CASE("settings: a bare word or number is an error") {
  for (const char* setting : {"for: wait", "for: 120", "for: 1.5", "for: -5m", "for: -1.5m",
                              "for: 5 minuts", "for: 'if(t'", "missing: 0s", "missing: 1m - 1m",
                              "severity: urgent", "severity: very-high", "severity: 1 + 1"}) {
    CAPTURE(setting);
    CHECK_FALSE(
        config::load_text(with_limits(fmt::format("alert: {{when: t > 8, {}}}", setting))).plan);
  }
  CHECK(warnings_for(with_limits("alert: {when: t > 8, for: 2 * 5m, clear_for: 10 minutes}"))
            .empty());
}

TEST_CASE("blindness: a key is named at once for want of a cell") {
  Harness run(
      with_limits("lookup: limits, alert: {when: t > limits.high, missing: 1d, watch: [w]}"));
  set_limits(run, 0, {"high"}, {{"a", "8"}, {"w", "8"}});
  run.send(0, "in/a", R"({"t":6})");
  run.send(0, "in/stranger", R"({"t":6})");
  run.send(0, "in/a", "{}");
  CHECK(blind_keys(run).empty());
  set_high(run, kMinute, "");
  CHECK(blind_keys(run) == "2 keys: w (limits has no `high`), a (limits has no `high`)");
  set_limits(run, 2 * kMinute, {"high"}, {{"a", "8"}, {"w", "8"}});
  CHECK(blind_keys(run).empty());
}

TEST_CASE("blindness: otherwise it takes ten records and a quarter of an hour") {
  Harness run(with_limits("lookup: limits, alert: {when: 't > coalesce(limits.high, 8)'}"));
  for (const char* topic : {"in/a", "in/b"}) {
    run.send(0, topic, R"({"t":6})");
  }
  for (int i = 0; i < 10; ++i) {
    run.send(kMinute, "in/a", R"({"t":"nan"})");
    run.send(kMinute, i < 9 ? "in/b" : "in/never_known", R"({"temperature":6})");
  }
  run.tick(15 * kMinute);
  CHECK(blind_keys(run).empty());
  run.tick(16 * kMinute);
  CHECK(blind_keys(run) ==
        "1 key: a (`when` has been null for every record since 2026-01-01T00:01:00Z)");
  run.send(17 * kMinute, "in/a", R"({"t":6})");
  CHECK(blind_keys(run).empty());
}

}  // namespace
}  // namespace weir::test
