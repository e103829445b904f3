// Windows go by the present: they neither count the future nor wait for what cannot come.
#include <fmt/core.h>

#include <random>

#include "support/harness.h"

namespace weir::test {
namespace {

std::string live_windows(const engine::Engine& engine) {
  std::string shown;
  engine.preview_windows([&](const engine::OpenWindow& window) {
    shown += to_json(window.fields);
    return true;
  });
  return shown;
}

TEST_CASE("an open window counts a held value up to the present") {
  for (const char* time : {"", "time: ts"}) {
    for (const char* window : {"1h", "{size: 1h, every: 30m}", "{gap: 1h}", "{while: v > 0}"}) {
      CAPTURE(time);
      CAPTURE(window);
      Harness run(fmt::format(R"(
sources: {{s: {{topic: in, {}}}}}
pipelines:
  p:
    from: s
    to: {{table: t}}
    steps:
      - aggregate:
          window: {}
          hold: 15m
          fields: {{d: duration(v > 5), i: integral(v), a: time_avg(v), c: coverage(v)}}
)",
                              time, window));
      run.send(0, "in", R"({"ts":1767225600,"v":9})");
      run.send(2 * kSecond, "in", R"({"ts":1767225602,"v":1})");
      run.tick(4 * kSecond);
      const std::string live = live_windows(run.engine());
      CHECK(json_field(live, "d") == "2");
      CHECK(json_field(live, "i") == "20");
      CHECK(json_field(live, "a") == "5");
      CHECK((json_field(live, "c") == "1") != std::string_view(window).starts_with("{size"));

      std::string state;
      JsonWriter json(state);
      REQUIRE(run.engine().describe_keys("p", std::nullopt, 1, json, 2 * kSecond));
      CHECK(json_field(state, "keys.0.steps.0.state.windows.0.integral(v)") == "22");
    }
  }
}

TEST_CASE("an open window with only a held value is shown") {
  Harness run(R"(
sources: {s: {topic: in}}
pipelines:
  p: {from: s, to: {table: t}, steps: [aggregate: {window: 1m, hold: 2m, fields: {d: duration(value > 5)}}]}
)");
  run.send(0, "in", "9");
  run.tick(70 * kSecond);
  CHECK(json_field(live_windows(run.engine()), "d") == "10");
  run.tick(130 * kSecond);
  CHECK(live_windows(run.engine()).empty());
}

TEST_CASE("on arrival time, a delay only makes held and empty windows that much later") {
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    const auto results = [&](Duration delay) {
      Harness run(fmt::format(R"(
sources: {{s: {{topic: in}}}}
pipelines:
  p:
    from: s
    delay: {}
    to: out
    steps: [aggregate: {{window: {}, hold: 3m, empty: {}, fields: {{a: time_avg(value)}}}}]
)",
                              format_duration(delay),
                              seed % 3 == 0 ? "{size: 2m, every: 1m}" : "1m", seed % 2 == 0));
      std::mt19937 random(seed);
      for (Duration now = 0; now < kHour; now += static_cast<Duration>(random() % 400) * kSecond) {
        run.send(now, "in", std::to_string(random() % 10));
      }
      run.tick((2 * kHour) + delay);
      std::vector<Published> published = run.take();
      for (Published& out : published) {
        out.at -= delay;
      }
      return published;
    };
    REQUIRE(results(0).size() > 20);
    CHECK((results(10 * kSecond) == results(0)));
  }
}

TEST_CASE("on device time, an alert sees a held value run out in silence") {
  Harness run(R"(
sources: {s: {topic: in, time: ts}}
pipelines:
  p:
    from: s
    to: out
    steps:
      - aggregate: {window: 1m, hold: 5m, fields: {known: coverage(v)}}
      - alert: {when: known < 0.5}
)");
  run.send(0, "in", R"({"ts":1767225600,"v":9})");
  run.tick(kHour);
  CHECK(run.said({"state"}) == "6m5s out raised");
}

TEST_CASE("an alert on a count clears also when the window is in an earlier pipeline") {
  for (const char* time : {"", "time: ts"}) {
    for (const char* window : {"1m", "{size: 1m, every: record}"}) {
      CAPTURE(time);
      CAPTURE(window);
      Harness run(fmt::format(R"(
sources: {{s: {{topic: "in/{{device}}", {}}}}}
pipelines:
  counts: {{from: s, steps: [aggregate: {{window: {}, fields: {{n: count()}}}}]}}
  named: {{from: counts, steps: [set: {{starts: n}}]}}
  busy: {{from: named, to: "busy/{{device}}", steps: [alert: {{when: starts > 1}}]}}
)",
                              time, window));
      run.send(0, "in/a", R"({"ts":1767225600})");
      run.send(kSecond, "in/a", R"({"ts":1767225601})");
      run.tick(kHour);
      const std::vector<Published> notices = run.take();
      REQUIRE(notices.size() == 2);
      CHECK(notices[1]["state"] == "cleared");
      CHECK(notices[1].at < 3 * kMinute);
      const engine::Stats stats = run.engine().stats();
      CHECK(stats.pipelines[2].records_in == stats.pipelines[0].records_out);
    }
  }
}

TEST_CASE("a count window keeps no key past ttl") {
  Harness run(R"(
sources: {s: {topic: in}}
pipelines: {p: {from: s, ttl: 1h, steps: [aggregate: {window: {count: 3}, fields: {n: count()}}]}}
)");
  run.send(0, "in", "1");
  run.tick(kHour - 1);
  CHECK(run.engine().stats().pipelines[0].keys == 1);
  run.tick(kHour);
  CHECK(run.engine().stats().pipelines[0].keys == 0);
}

}  // namespace
}  // namespace weir::test
