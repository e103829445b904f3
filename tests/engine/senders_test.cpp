// Several senders under one key.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "support/harness.h"

namespace weir::test {
namespace {

struct Probe {
  Duration arrival = 0;
  Duration time = 0;
  int sender = 0;
  int value = 0;
};

std::string rooms(std::string_view pipelines, std::string_view source = "") {
  return fmt::format(
      "sources: {{s: {{topic: 's/{{room}}/{{device}}', time: ts, {}}}}}\n"
      "pipelines: {{{}}}",
      source, pipelines);
}

std::string room_with(std::string_view steps, std::string_view settings = "") {
  return rooms(fmt::format("p: {{from: s, by: room, to: out, steps: [{}], {}}}", steps, settings));
}

constexpr std::string_view kMinutes = "aggregate: {window: 1m, fields: {n: count(), sum: sum(v)}}";

void report(Harness& run, const Probe& probe) {
  run.send(probe.arrival, fmt::format("s/r/d{}", probe.sender),
           fmt::format(R"({{"ts":{},"v":{}}})", (kStart + probe.time) / kMillisecond, probe.value));
}

// Each sender reports once, with its clock this far ahead.
void report_all(Harness& run, Duration now, const std::vector<Duration>& errors) {
  for (std::size_t sender = 0; sender < errors.size(); ++sender) {
    report(run, {now, now + errors[sender], static_cast<int>(sender), 1});
  }
}

std::uint64_t late_in(Harness& run) {
  std::uint64_t late = 0;
  for (const engine::PipelineStats& pipeline : run.engine().stats().pipelines) {
    late += pipeline.drops[Drop::kLate] + pipeline.drops[Drop::kPartlyLate];
  }
  return late;
}

std::string state_of(Harness& run, std::string_view member) {
  std::string text;
  JsonWriter json(text);
  REQUIRE(run.engine().describe_keys("p", std::nullopt, 1, json));
  return json_field(text, "keys.0." + std::string(member));
}

constexpr Duration kBegin = 2 * kMinute;

// Senders whose clocks lie within two minutes. All report at the start, and then at random, with
// up to a second on the way. No two readings have one time.
std::vector<Probe> skewed_readings(std::mt19937& random, int senders, Duration length) {
  const auto up_to = [&](Duration most) {
    return static_cast<Duration>(random() % static_cast<unsigned>(most / kSecond)) * kSecond;
  };
  std::vector<Probe> readings;
  for (int sender = 0; sender < senders; ++sender) {
    // Two clocks that are closer than the jitter are in step, which is what `delay` is for.
    const Duration error = sender == 0 ? -65 * kSecond : up_to(110 * kSecond) - kMinute;
    const Duration pause = (10 * kSecond) + up_to(senders * 10 * kSecond);
    for (Duration at = kBegin; at < kBegin + length; at += (2 * kSecond) + up_to(pause)) {
      const Duration on_the_way = at == kBegin ? 0 : up_to(1000 * kSecond) / 1000;
      readings.push_back({at + on_the_way, at + error + (sender * kMillisecond), sender,
                          static_cast<int>(random() % 10)});
    }
  }
  std::ranges::stable_sort(readings, {}, &Probe::arrival);
  return readings;
}

// The same readings, each arriving at the time that it bears.
std::vector<Probe> with_true_clocks(std::vector<Probe> readings) {
  for (Probe& probe : readings) {
    probe.arrival = probe.time;
  }
  std::ranges::sort(readings, {}, &Probe::arrival);
  return readings;
}

std::vector<std::string> payloads_of(const std::string& yaml, const std::vector<Probe>& readings,
                                     int restore_every) {
  Harness run(yaml, restore_every);
  for (const Probe& probe : readings) {
    report(run, probe);
  }
  run.tick(kHour);
  std::vector<std::string> payloads;
  for (const Published& out : run.take()) {
    payloads.push_back(out.payload);
  }
  return payloads;
}

// With `only_last`, the results from before each sender was heard are left out.
void expect_as_with_true_clocks(const std::string& yaml, const std::vector<Probe>& readings,
                                std::ptrdiff_t only_last = 0) {
  INFO(yaml);
  const std::vector<std::string> wanted = payloads_of(yaml, with_true_clocks(readings), 1000);
  const std::vector<std::string> got = payloads_of(yaml, readings, 3);
  const std::ptrdiff_t compared = only_last > 0 ? only_last : std::ssize(wanted);
  REQUIRE(compared > 0);
  REQUIRE(std::ssize(wanted) >= compared);
  REQUIRE((only_last > 0 ? std::ssize(got) >= compared : got.size() == wanted.size()));
  for (std::ptrdiff_t back = compared; back > 0; --back) {
    REQUIRE(got.end()[-back] == wanted.end()[-back]);
  }
}

TEST_CASE("skewed senders give the windows that true clocks give, whoever is heard first") {
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int senders = 2 + static_cast<int>(seed);
    std::vector<Probe> readings = skewed_readings(random, senders, 6 * kMinute);
    std::shuffle(readings.begin(), readings.begin() + senders, random);
    for (const char* window : {"1m", "{size: 30s, every: 10s}", "{gap: 6500ms}"}) {
      expect_as_with_true_clocks(
          room_with(
              fmt::format("aggregate: {{window: {}, fields: {{n: count(), l: last(v)}}}}", window)),
          readings);
    }
  }
}

TEST_CASE("skewed senders reach ordered steps as with true clocks, and so do many") {
  for (const int senders : {2, 3, 5, 50}) {
    CAPTURE(senders);
    std::mt19937 random(static_cast<unsigned>(senders));
    const std::vector<Probe> readings = skewed_readings(random, senders, 5 * kMinute);
    for (const char* steps : {"select: {v: v, before: prev(v), at: $time}",
                              "aggregate: {window: {count: 4, every: 2}, fields: {v: collect(v)}}",
                              "alert: {when: v > 2, for: 3500ms}, select: [state, since, time]"}) {
      expect_as_with_true_clocks(room_with(steps), readings);
    }
  }
}

TEST_CASE("skewed senders give the same through further pipelines") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::vector<Probe> readings = skewed_readings(random, 3, 10 * kMinute);
    const std::string total = fmt::format("to: out, steps: [{}]", kMinutes);
    expect_as_with_true_clocks(
        rooms("a: {from: s, by: room, steps: [where: v > 0]}, p: {from: a, " + total + "}"),
        readings, 6);
    expect_as_with_true_clocks(
        rooms("a: {from: s, steps: [aggregate: {window: 10s, fields: {v: sum(v)}}]},"
              "p: {from: a, by: room, " +
              total + "}"),
        readings, 6);
  }
}

TEST_CASE("a room's first results are complete also when its devices have windows of their own") {
  for (const Duration size : {5 * kMinute, 2 * kHour}) {
    CAPTURE(size);
    Harness run(rooms(
        fmt::format("a: {{from: s, steps: [aggregate: {{window: {0}, fields: {{v: sum(v)}}}}]}},"
                    "p: {{from: a, by: room, to: out, steps: [aggregate: {{window: {0}, fields: "
                    "{{n: count()}}}}]}}",
                    format_duration(size))));
    for (Duration now = kMinute; now < 3 * size; now += size / 5) {
      report_all(run, now, {-50 * kSecond, 0, 40 * kSecond});
    }
    run.tick(4 * size);
    std::string counts;
    for (const Published& out : run.take()) {
      counts += out["n"];
    }
    CHECK(counts == "333");
  }
}

TEST_CASE("senders in step are delayed by nothing, not even after a backlog") {
  Harness run(room_with("alert: {when: v > 5}"));
  report_all(run, 0, {0, 0});
  for (Duration time = 10 * kSecond; time <= 10 * kMinute; time += 10 * kSecond) {
    report(run, {10 * kMinute, time, static_cast<int>(time / (10 * kSecond) % 2), 1});
  }
  report(run, {11 * kMinute, 11 * kMinute, 1, 9});
  CHECK(run.said({"state"}) == "11m out raised");
  CHECK(late_in(run) == 0);
}

TEST_CASE("a backlog of skewed senders loses nothing, however long the outage") {
  Harness run(room_with(kMinutes), 20);
  const std::vector<Duration> errors = {40 * kSecond, -50 * kSecond};
  report_all(run, 0, errors);
  for (Duration at = 30 * kSecond; at < 2 * kHour; at += 30 * kSecond) {
    report(run, {2 * kHour, at + errors[0], 0, 1});
    report(run, {2 * kHour, at + errors[1], 1, 1});
  }
  CHECK(late_in(run) == 0);
}

TEST_CASE("the wait ends once the slow clock is set, or its sender has gone") {
  for (const std::vector<Duration>& later : {std::vector<Duration>{0, 0}, {Duration{0}}}) {
    Harness run(room_with("alert: {when: v > 5}"));
    report_all(run, 0, {0, -kMinute});
    CHECK(state_of(run, "delay") == "65");
    for (Duration now = 10 * kMinute; now <= 70 * kMinute; now += 10 * kMinute) {
      report_all(run, now, later);
    }
    report(run, {71 * kMinute, 71 * kMinute, 0, 9});
    CHECK(run.said({"state"}) == "1h11m out raised");
  }
}

TEST_CASE("a slow sender that is first heard later raises its alarm") {
  Harness run(room_with("alert: {when: v > 5}"));
  report_all(run, 0, {0});
  report_all(run, kMinute, {0});
  report(run, {kMinute, 0, 1, 9});
  CHECK(run.said({"state"}) == "1m out raised");
}

TEST_CASE("a sender that stays beyond max_skew raises and clears, and waits out `for`") {
  Harness run(room_with("alert: {when: \"if(device = 'd1', v) > 5\", for: 1m}", "idle: 0s"));
  for (Duration now = 0; now <= 10 * kMinute; now += 20 * kSecond) {
    const bool is_warm = now >= 2 * kMinute && now < 5 * kMinute;
    report(run, {now, now, 0, 1});
    report(run, {now, now - (3 * kHour), 1, is_warm ? 9 : 1});
  }
  CHECK(run.said({"state"}) == "3m out raised; 5m out cleared");
  CHECK(late_in(run) == 1);
  CHECK(run.engine().stats().pipelines[0].stragglers.size() == 1);
}

TEST_CASE("the backlog of a sender with a true clock is not judged as the present") {
  Harness run(room_with("alert: {when: v > 5}"));
  report_all(run, 0, {0, 0});
  report(run, {20 * kMinute, 20 * kMinute, 0, 9});
  report(run, {20 * kMinute, 5 * kMinute, 1, 1});
  report(run, {20 * kMinute, 10 * kMinute, 1, 1});
  run.tick(kHour);
  CHECK(run.said({"state"}) == "20m out raised");
}

TEST_CASE("a sender that uploads in batches is waited for from its second batch on") {
  Harness run(room_with("aggregate: {window: 10s, fields: {n: count()}}"));
  std::uint64_t lost_at_first = 0;
  for (Duration now = 0; now <= 5 * kMinute; now += 10 * kSecond) {
    report(run, {now, now, 0, 1});
    for (Duration age = 50 * kSecond; now % kMinute == 0 && age >= 0; age -= 10 * kSecond) {
      report(run, {now, now - age, 1, 1});
    }
    lost_at_first = now == kMinute ? late_in(run) : lost_at_first;
  }
  CHECK(late_in(run) == lost_at_first);
}

TEST_CASE("a sender that stays beyond max_skew is named, with the zone that explains it") {
  const auto named = [](Duration error, std::string_view source = "",
                        std::string_view settings = "") {
    Harness run(rooms(fmt::format("p: {{from: s, by: room, steps: [{}], {}}}", kMinutes, settings),
                      source));
    report_all(run, 0, {0, error});
    CHECK(run.engine().stats().pipelines[0].bad_clocks == 0);
    report_all(run, 20 * kSecond, {0, error});
    const std::vector<std::string> texts = run.engine().stats().pipelines[0].stragglers;
    CHECK(state_of(run, "delay") ==
          (texts.empty() ? to_text(Value::real(5 - to_seconds(error))) : "0"));
    report_all(run, 40 * kSecond, {0, 0});
    CHECK(run.engine().stats().pipelines[0].bad_clocks == 0);
    return texts.empty() ? "" : texts.front();
  };
  CHECK(named(-3 * kHour) ==
        "s/r/d1 is 3h behind the other senders, as if it wrote the local time of UTC-03:00");
  CHECK(named(-kHour - (20 * kSecond), "timezone: Europe/Berlin").ends_with("of UTC+00:00"));
  CHECK(named(-37 * kMinute) == "s/r/d1 is 37m behind the other senders");
  CHECK(named(-2 * kMinute).empty());
  CHECK(named(-37 * kMinute, "", "max_skew: 1h").empty());
}

TEST_CASE("a key's table of senders is bounded, and a key that cannot have several has none") {
  Harness run(
      rooms(fmt::format("p: {{from: s, by: room, steps: [{0}]}}, q: {{from: s, steps: [{0}]}}",
                        kMinutes)),
      50);
  for (int sender = 0; sender < 300; ++sender) {
    report(run, {0, -(sender % 3) * kHour, sender, 1});
  }
  CHECK(state_of(run, "senders") == "32");
  CHECK(parse_number(state_of(run, "memory")).as_int() < 6000);

  const auto saved_bytes = [](std::string_view settings) {
    Harness alone(rooms(fmt::format("p: {{from: s, steps: [{}], {}}}", kMinutes, settings)));
    report_all(alone, 0, {0});
    return alone.saved().rows;
  };
  CHECK((saved_bytes("") == saved_bytes("max_skew: 0")));
}

TEST_CASE("a key that was saved without its senders learns them") {
  Harness run(room_with(kMinutes, "max_skew: 0"));
  report_all(run, 0, {0});
  run.reload(kSecond, room_with(kMinutes));
  for (Duration now = 2 * kMinute; now < 5 * kMinute; now += 20 * kSecond) {
    report_all(run, now, {-kMinute, 0});
  }
  run.tick(kHour);
  CHECK(late_in(run) == 0);
  CHECK(run.said({"n"}).starts_with("1m5s out 1; "));
}

TEST_CASE("a step of the gateway's clock changes nothing for a device that tells the time") {
  const auto notices = [](Duration step) {
    Harness run(rooms("p: {from: s, to: out, steps: [alert: {when: v > 5, for: 30s}]}"));
    report(run, {0, 0, 0, 1});
    run.step_wall_clock(5 * kSecond, step);
    for (Duration now = 10 * kSecond; now <= 2 * kMinute; now += 10 * kSecond) {
      report(run, {now, now - (now == 20 * kSecond ? kSecond : 0), 0, now < 90 * kSecond ? 9 : 1});
    }
    report(run, {3 * kMinute, 100 * kDay, 0, 1});
    CHECK(state_of(run, "newest") == "2026-01-01T00:02:00Z");
    return run.said({"state", "time"});
  };
  REQUIRE(notices(0) ==
          "40s out raised 2026-01-01T00:00:40Z; 1m30s out cleared 2026-01-01T00:01:30Z");
  for (const Duration step : {-kStart, -kHour, -90 * kSecond, kHour, 60 * kDay}) {
    CAPTURE(step);
    CHECK(notices(step) == notices(0));
  }
}

}  // namespace
}  // namespace weir::test
