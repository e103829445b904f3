#include <fmt/core.h>

#include <random>

#include "support/harness.h"

namespace weir::test {
namespace {

std::string alerting(std::string_view alert, std::string_view source = "") {
  return fmt::format(R"(
sources: {{s: {{topic: "in/{{device}}", {}}}}}
pipelines:
  p: {{from: s, to: "out/{{device}}", steps: [{}]}}
)",
                     source, alert);
}

std::string timed(Duration time, int value) {
  return fmt::format(R"({{"ts":{},"v":{}}})", (kStart + time) / kSecond, value);
}

// Walks second by second: the timer of a second, then its reading.
class NaiveAlert {
 public:
  NaiveAlert(int raise_after, int clear_for) : raise_after_(raise_after), clear_for_(clear_for) {}

  void second(int now, std::optional<int> reading) {
    flip_if_due(now);
    if (reading) {
      const bool towards_flip = raised_ ? *reading < 3 : *reading > 6;
      waiting_since_ = towards_flip ? std::optional(waiting_since_.value_or(now)) : std::nullopt;
      flip_if_due(now);
    }
  }

  std::string said;

 private:
  void flip_if_due(int now) {
    if (waiting_since_ && now - *waiting_since_ >= (raised_ ? clear_for_ : raise_after_)) {
      raised_ = !raised_;
      waiting_since_.reset();
      said += fmt::format("{}{} out/a {}", said.empty() ? "" : "; ", format_duration(now * kSecond),
                          raised_ ? "raised" : "cleared");
    }
  }

  int raise_after_;
  int clear_for_;
  bool raised_ = false;
  std::optional<int> waiting_since_;
};

TEST_CASE("an alert equals a naive one, for any waits and readings") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int raise_after = static_cast<int>(random() % 4);
    const int clear_for = static_cast<int>(random() % 4);
    Harness run(alerting(
        fmt::format("alert: {{when: value > 6, clear: value < 3, for: {}s, clear_for: {}s}}",
                    raise_after, clear_for)));
    NaiveAlert naive(raise_after, clear_for);
    for (int now = 0; now <= 150; ++now) {
      const auto draw = static_cast<int>(random() % 24);
      naive.second(now, draw < 10 ? std::optional(draw) : std::nullopt);
      if (draw < 12) {
        run.send(now * kSecond, "in/a", draw < 10 ? std::to_string(draw) : "unavailable");
      }
    }
    run.tick(150 * kSecond);
    REQUIRE_FALSE(naive.said.empty());
    REQUIRE(run.said({"state"}) == naive.said);
  }
}

TEST_CASE("a notice has all its fields, and an id for each occurrence") {
  Harness run(alerting("alert: {when: v > 1, message: '{device}: {v} {data.unit}'}"));
  run.send(kSecond, "in/a", R"({"v":2,"unit":"bar"})");
  run.send(kSecond, "in/a", R"({"v":0})");
  run.send(kSecond, "in/a", R"({"v":2})");
  const std::vector<Published> out = run.take();
  REQUIRE(out.size() == 3);
  CHECK(out[0].payload ==
        R"({"device":"a","alert":"p","state":"raised","severity":"warning","alert_id":")" +
            out[0]["alert_id"] +
            R"(","time":"2026-01-01T00:00:01Z","since":"2026-01-01T00:00:01Z",)"
            R"("message":"a: 2 bar","data":{"v":2,"unit":"bar","device":"a"}})");
  CHECK(out[0].retain);
  CHECK(out[1]["alert_id"] == out[0]["alert_id"]);
  CHECK(out[2]["alert_id"] != out[0]["alert_id"]);
}

TEST_CASE("missing counts only the time that Weir was listening") {
  Harness run(alerting("alert: {missing: 10m, watch: [never]}"));
  run.send(kMinute, "in/a", "1");
  run.set_connected(5 * kMinute, false);
  run.set_connected(65 * kMinute, true);
  run.send(80 * kMinute, "in/a", "1");
  CHECK(run.said({"state", "reason"}) ==
        "1h10m out/never raised no_data; 1h11m out/a raised no_data; 1h20m out/a cleared null");
}

TEST_CASE("a device that comes back in trouble is announced without waiting out for") {
  Harness run(alerting("alert: {when: value > 8, for: 1h, missing: 10m}"));
  run.send(0, "in/a", "1");
  run.send(20 * kMinute, "in/a", "9");
  CHECK(run.said({"state", "reason"}) == "10m out/a raised no_data; 20m out/a raised null");
}

TEST_CASE("a result that comes just as missing ends its wait is in time") {
  Harness run(alerting("aggregate: {window: 1m, fields: {n: count()}}, alert: {missing: 1m}"));
  for (int minute = 0; minute < 3; ++minute) {
    run.send((minute * kMinute) + kSecond, "in/a", "1");
  }
  run.tick(10 * kMinute);
  CHECK(run.said({"reason"}) == "4m out/a no_data");
}

TEST_CASE("levels rise and fall as one occurrence, and reminders stop at a clear") {
  Harness run(alerting(R"(alert: {repeat: 10m, levels: [
      {severity: warning, when: value > 5}, {severity: critical, when: value > 8, for: 1m}]})"));
  run.send(0, "in/a", "9");
  run.send(25 * kMinute, "in/a", "6");
  run.send(26 * kMinute, "in/a", "0");
  run.tick(kHour);
  CHECK(run.said({"state", "severity", "reminder"}) ==
        "0s out/a raised warning null; 1m out/a raised critical null; "
        "11m out/a raised critical 1; 21m out/a raised critical 2; "
        "25m out/a raised warning null; 26m out/a cleared warning null");
}

TEST_CASE("a jump of the device's clock yields one reminder") {
  Harness run(alerting("alert: {when: v > 5, repeat: 1m}", "time: ts"));
  run.send(0, "in/a", timed(-kDay, 9));
  run.send(kSecond, "in/a", timed(0, 9));
  CHECK(run.said({"reminder"}) == "0s out/a null; 1s out/a 1");
}

TEST_CASE("clear_after counts from the last record that met when") {
  Harness run(alerting("alert: {when: value > 5, clear_after: 5m}"));
  run.send(0, "in/a", "9");
  run.send(kMinute, "in/a", "9");
  run.tick(kHour);
  CHECK(run.said({"state", "reason"}) == "0s out/a raised null; 6m out/a cleared expired");
}

TEST_CASE("old results raise only if they held for long enough") {
  Harness run(
      alerting("aggregate: {window: 1m, lateness: 1h, fields: {top: max(v)}}, alert: {when: top > "
               "5, for: 90s}",
               "time: ts"));
  run.send(20 * kMinute, "in/a", timed(19 * kMinute, 0));
  run.send(20 * kMinute, "in/a", timed(20 * kMinute, 0));
  Duration now = 20 * kMinute;
  for (const int value : {9, 9, 0}) {
    now += 2 * kSecond;
    run.send(now, "in/a", timed((now - (20 * kMinute)) * 30, value));
  }
  CHECK(run.said({"state", "data.top"}) == "20m6s out/a raised 9; 20m6s out/a cleared 0");
}

TEST_CASE("a cause and its effect in one record are announced as the cause alone") {
  Harness run(R"(
sources: {s: {topic: "in/{room}/{probe}"}}
pipelines:
  warm: {from: s, to: "warm/{probe}", steps: [alert: {when: t > 8, unless: [door]}]}
  door: {from: s, by: room, to: "door/{room}", steps: [alert: {when: open}]}
)");
  run.send(0, "in/r/a", R"({"t":9,"open":true})");
  run.send(0, "in/r/b", R"({"t":9})");
  run.send(kMinute, "in/r/a", R"({"t":1,"open":false})");
  CHECK(run.said({"state"}) == "0s door/r raised; 1m door/r cleared; 1m warm/b raised");
}

TEST_CASE("a notice says how much of its wait Weir was not listening") {
  const auto after_outages = [](const std::string& alert, std::string_view second_reading) {
    Harness run(alerting(alert));
    run.set_connected(0, false);
    run.set_connected(kMinute, true);
    run.send(2 * kMinute, "in/a", "9");
    run.send(3 * kMinute, "in/a", second_reading);
    run.set_connected(4 * kMinute, false);
    run.set_connected(6 * kMinute, true);
    run.set_connected(11 * kMinute, false);
    run.set_connected(20 * kMinute, true);
    run.tick(kHour);
    return run.said({"state", "unheard"});
  };
  CHECK(after_outages("alert: {when: value > 5, for: 10m}", "9") == "12m out/a raised 180");
  CHECK(after_outages("alert: {missing: 10m}", "9") == "24m out/a raised 660");
  CHECK(after_outages("alert: {when: value > 5, clear_for: 2m}", "1")
            .ends_with("; 5m out/a cleared 60"));
  CHECK(after_outages("alert: {when: value > 5, for: 2m}", "9") ==
        after_outages("alert: {when: value > 5, for: 1m}", "9").replace(0, 1, "4"));
}

TEST_CASE("an outage that a backlog fills does not restart for") {
  for (const char* window : {"1m", "{size: 3m, every: 1m}"}) {
    for (int outage = 1; outage <= 6; ++outage) {
      CAPTURE(window);
      CAPTURE(outage);
      Harness run(alerting(fmt::format("aggregate: {{window: {}, fields: {{n: count()}}}}, "
                                       "alert: {{when: n > 0, for: 10m}}",
                                       window),
                           "time: ts"));
      for (int minute = 0; minute < 14; ++minute) {
        const Duration time = (minute * kMinute) + kSecond;
        run.send(minute < 3 ? time : std::max(time, (3 + outage) * kMinute), "in/a",
                 timed(time, 1));
      }
      CHECK(run.said({"state", "time"}) == "11m1s out/a raised 2026-01-01T00:11:00Z");
    }
  }
}

TEST_CASE("an old result lends its time to no wait that a false one has ended since") {
  Harness run(
      alerting("aggregate: {window: 1m, lateness: 1h, fields: {top: max(v)}}, alert: {when: top > "
               "5, for: 3m}",
               "time: ts"));
  for (int minute = 0; minute <= 6; ++minute) {
    run.send(minute * kMinute, "in/a", timed(minute * kMinute, 0));
  }
  run.send((6 * kMinute) + kSecond, "in/a", timed(0, 9));
  run.send((6 * kMinute) + (3 * kSecond), "in/a", timed(5 * kMinute, 9));
  run.tick(kHour);
  CHECK(run.said({"state"}).empty());
}

TEST_CASE("a throttle lets through the result that clears an alert on a count") {
  Harness run(alerting(
      "aggregate: {window: 1m, fields: {n: count()}}, throttle: 10m, alert: {when: n > 0}"));
  run.send(0, "in/a", "1");
  run.tick(kHour);
  CHECK(run.said({"state"}) == "1m out/a raised; 2m out/a cleared");
}

TEST_CASE("an alarm that outlasts its inhibitor is announced, also within one batch") {
  Harness run(
      alerting("alert: [{name: door, when: v % 2 = 1}, "
               "{name: warm, when: v > 5, unless: [door]}]",
               "time: ts"));
  run.send(kHour, "in/a",
           fmt::format("[{},{},{}]", timed(0, 9), timed(kMinute, 8), timed(2 * kMinute, 0)));
  CHECK(run.said({"alert", "state", "time"}) ==
        "1h out/a door raised 2026-01-01T00:00:00Z; 1h out/a door cleared 2026-01-01T00:01:00Z; "
        "1h out/a - - -; 1h out/a warm raised 2026-01-01T00:01:00Z; 1h out/a warm cleared "
        "2026-01-01T00:02:00Z");
}

TEST_CASE("missing counts from a record's arrival, not from the end of its delay") {
  for (const char* when : {"", "when: v > 5"}) {
    CAPTURE(when);
    Harness run(fmt::format(R"(
sources: {{s: {{topic: "in/{{device}}", time: ts}}}}
pipelines:
  p: {{from: s, delay: 1m, to: out, steps: [alert: {{missing: 30s, watch: [a], {}}}]}}
)",
                            when));
    for (Duration now = 0; now <= 2 * kMinute; now += 10 * kSecond) {
      run.send(now, "in/a", timed(now, 0));
    }
    run.tick(10 * kMinute);
    CHECK(run.said({"state"}) == "2m30s out raised");
    run.send(10 * kMinute, "in/a", timed(10 * kMinute, 0));
    run.tick(kHour);
    CHECK(run.said({"state"}) == "11m5s out cleared; 11m35s out raised");
  }
}

TEST_CASE("an alert that can never be raised is named, with the fields that do come") {
  Harness run(alerting("alert: {when: temp > 8}"));
  for (int i = 0; i < 5; ++i) {
    run.send(0, "in/a", R"({"temperature":9})");
  }
  REQUIRE(run.sink().warnings.size() == 1);
  CHECK(run.sink().warnings[0].ends_with("its records have temperature, device"));
  CHECK(run.engine().stats().pipelines[0].blind_alerts.size() == 1);
  run.send(0, "in/b", R"({"temp":1})");
  CHECK(run.engine().stats().pipelines[0].blind_alerts.empty());
}

}  // namespace
}  // namespace weir::test
