// Schedules in the engine: `during`, `unless`, and planned shelves.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <random>

#include "support/limits.h"

namespace weir::test {
namespace {

// Its schedule `a` has these times, and `b` those of the table.
std::string scheduled(const std::string& times, const std::string& steps,
                      const std::string& source = "", const std::string& pipeline = "") {
  return "schedules: {a: {timezone: UTC, times: [" + times +
         "]}, b: {timezone: UTC, table: limits}}\n" + with_limits(steps, source, pipeline);
}

engine::Command shelving_at(std::optional<Duration> at, Duration length) {
  return {.verb = engine::Command::Verb::kShelve,
          .target = "p",
          .length = length,
          .at = at ? std::optional(kStart + *at) : std::nullopt};
}

struct Span {
  Duration from = 0;
  Duration until = 0;
};

bool is_in_any(const std::vector<Span>& spans, Duration time) {
  return std::ranges::any_of(spans,
                             [&](Span span) { return span.from <= time && time < span.until; });
}

// `value > 8 and during('a')`, unless `b` or shelved, asked at every tick. Schedules have their
// edges on the minute, and inputs, waits and shelves each keep to other seconds.
class ScheduledHistory {
 public:
  static constexpr Duration kTick = 5 * kSecond;
  static constexpr int kMinutes = 120;

  explicit ScheduledHistory(unsigned seed)
      : random_(seed),
        wait_(seed % 2 == 0 ? 0 : (2 * kMinute) + kTick),
        in_set_(seed % 3 == 0),
        a_(some_spans(8)),
        run_(configuration()) {}

  // Gives the number of notices.
  int check() {
    for (Duration now = 0; now < kMinutes * kMinute; now += kTick) {
      judge(now);
      if (now % kMinute == 20 * kSecond && pick(2) == 0) {
        give_input(now);
        judge(now);
      }
    }
    run_.tick((kMinutes * kMinute) - kTick);
    CHECK(run_.said({"state"}) == fmt::to_string(fmt::join(expected_, "; ")));
    return static_cast<int>(expected_.size());
  }

 private:
  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  std::vector<Span> some_spans(int count) {
    std::vector<Span> spans;
    for (int i = 0; i < count; ++i) {
      const Duration from = pick(kMinutes) * kMinute;
      spans.push_back({from, from + ((1 + pick(15)) * kMinute)});
    }
    return spans;
  }

  static std::string spans_text(const std::vector<Span>& spans) {
    std::vector<std::string> entries;
    entries.reserve(spans.size());
    for (const Span span : spans) {
      entries.push_back(fmt::format("{}:{:02}-{}:{:02}", span.from / kHour,
                                    span.from / kMinute % 60, span.until / kHour,
                                    span.until / kMinute % 60));
    }
    return fmt::to_string(fmt::join(entries, ", "));
  }

  std::string configuration() const {
    return scheduled(spans_text(a_),
                     fmt::format("{}alert: {{when: value > 8 and {}, for: {}, unless: b}}",
                                 in_set_ ? "set: {open: during('a')}, " : "",
                                 in_set_ ? "open" : "during('a')", format_duration(wait_)));
  }

  void give_input(Duration now) {
    const int kind = pick(12);
    if (kind == 0) {
      a_ = some_spans(8);
      run_.reload(now, configuration());
    } else if (kind == 1) {
      b_ = some_spans(4);
      set_limits(run_, now, {"times"}, {{"job", spans_text(b_)}});
    } else if (kind == 2 && value_) {
      const Duration from = now + (pick(20) * kMinute) + (20 * kSecond);
      std::erase_if(shelves_, [&](Span span) { return span.from == from; });
      shelves_.push_back({from, from + ((1 + pick(8)) * kMinute)});
      REQUIRE(run_.command(now, shelving_at(from, shelves_.back().until - from)) == "1");
    } else if (kind == 3) {
      run_.send(now, "in/d", R"({"battery": 90})");
    } else {
      value_ = pick(4) == 0 ? 4 : 12;
      run_.send(now, "in/d", std::to_string(*value_));
    }
  }

  void judge(Duration now) {
    const bool is_met = value_ > 8 && is_in_any(a_, now);
    met_since_ = is_met ? std::min(met_since_, now) : kNever;
    const bool raised = is_met && now - met_since_ >= wait_;
    const bool held = is_in_any(b_, now) || is_in_any(shelves_, now);
    if (raised != announced_ && !(raised && held)) {
      announced_ = raised;
      expected_.push_back(format_duration(now) + " out/d/p " + (raised ? "raised" : "cleared"));
    }
  }

  std::mt19937 random_;
  Duration wait_;
  bool in_set_;
  std::vector<Span> a_;
  std::vector<Span> b_;
  std::vector<Span> shelves_;
  Harness run_;
  std::optional<int> value_;
  Time met_since_ = kNever;
  bool announced_ = false;
  std::vector<std::string> expected_;
};

TEST_CASE("schedules and planned shelves agree with asking at every tick") {
  int notices = 0;
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    notices += ScheduledHistory(seed).check();
  }
  CHECK(notices > 120);
}

TEST_CASE("a schedule's name may come from a table; null is false, and a wrong name unknown") {
  Harness run(
      "schedules: {early: {timezone: UTC, times: 01:00-02:00}, late: {timezone: UTC, times: "
      "03:00-04:00}}\n" +
      with_limits("lookup: limits, alert: {when: value = 1 and not during(limits.hours)}"));
  set_limits(run, 0, {"hours"}, {{"a", "early"}, {"b", ""}, {"c", "erly"}});
  for (const char* topic : {"in/a", "in/b", "in/c"}) {
    run.send(0, topic, "1");
  }
  set_limits(run, 90 * kMinute, {"hours"}, {{"a", "late"}, {"b", ""}, {"c", "erly"}});
  run.tick(5 * kHour);
  CHECK(run.said({"state"}) ==
        "0s out/a/p raised; 0s out/b/p raised; 1h out/a/p cleared; 1h30m out/a/p raised; "
        "3h out/a/p cleared; 4h out/a/p raised");
}

TEST_CASE("a schedule holds back no_data and reminders, but no clear") {
  Harness run(
      scheduled("01:00-02:00", "alert: {when: value > 8, missing: 80m, repeat: 45m, unless: a}"));
  run.send(0, "in/dead", "1");
  run.send(30 * kMinute, "in/warm", "9");
  run.send(100 * kMinute, "in/warm", "1");
  run.tick(130 * kMinute);
  CHECK(run.said({"state", "reason"}) ==
        "30m out/warm/p raised null; 1h40m out/warm/p cleared null; 2h out/dead/p raised no_data");
}

TEST_CASE("schedules and planned shelves follow a step of the wall clock") {
  Harness run(
      scheduled("05:00-06:00",
                "alert: [{name: in_a, when: value = 1 and during('a')}, "
                "{name: held, when: value = 2, unless: a}, {name: plain, when: value = 3}]"));
  run.send(0, "in/d", "1");
  engine::Command plan = shelving_at(5 * kHour, 3 * kHour);
  plan.target = "plain";
  CHECK(run.command(0, plan) == "1");
  run.step_wall_clock(10 * kMinute, 5 * kHour);
  run.send(20 * kMinute, "in/d", "2");
  run.step_wall_clock(30 * kMinute, 10 * kMinute);
  run.send(kHour, "in/d", "3");
  run.tick(4 * kHour);
  CHECK(run.said({"state"}) ==
        "10m out/d/in_a raised; 20m out/d/in_a cleared; 50m out/d/held raised; "
        "1h out/d/held cleared; 3h out/d/plain raised");
}

TEST_CASE("`during` goes by a record's own time, and by a window's last moment") {
  Harness backlog(scheduled("00:10-00:20", "where: during('a'), set: {alert: n}", "time: t"));
  backlog.send(kHour, "in/d", R"({"n": 1, "t": "2026-01-01T00:09:59Z"})");
  backlog.send(kHour, "in/d", R"({"n": 2, "t": "2026-01-01T00:10:00Z"})");
  backlog.send(kHour, "in/d", R"({"n": 3, "t": "2026-01-01T00:20:00Z"})");
  CHECK(backlog.said({}) == "1h out/d/2");

  Harness windows(scheduled(
      "00:10-00:20", "aggregate: {window: 10m, fields: {alert: last(value)}}, where: during('a')"));
  windows.send(5 * kMinute, "in/d", "1");
  windows.send(15 * kMinute, "in/d", "2");
  windows.tick(kHour);
  CHECK(windows.said({}) == "20m out/d/2");
}

TEST_CASE("a source's fields can read a schedule") {
  Harness run(scheduled("00:10-00:20", "", "fields: {alert: during('a')}"));
  run.send(15 * kMinute, "in/d", "1");
  CHECK(run.said({}) == "15m out/d/true");
}

TEST_CASE("a schedule's edges keep no key past its ttl") {
  Harness run(scheduled("01:00-02:00", "alert: {when: value > 8 and during('a')}", "", "ttl: 1d"));
  run.send(0, "in/d", "1");
  run.tick(2 * kDay);
  CHECK(run.engine().stats().pipelines.front().keys == 0);
}

TEST_CASE("planned shelves can be cancelled, and are bounded") {
  Harness run(with_limits("alert: {when: value > 8}"));
  run.send(0, "in/d", "1");
  for (int hour = 1; hour <= 16; ++hour) {
    CHECK(run.command(0, shelving_at(hour * kHour, 30 * kMinute)) == "1");
  }
  CHECK(run.command(0, shelving_at(kDay, kHour)).starts_with("an alarm can have at most 16"));
  CHECK(run.command(0, shelving_at(-kHour, kHour)).starts_with("that time is over"));
  CHECK(run.command(0, shelving_at(kHour, 0)) == "1");
  CHECK(run.command(0, shelving_at(kHour, 0)) == "nothing there is shelved");
  run.send(70 * kMinute, "in/d", "9");
  run.send(80 * kMinute, "in/d", "1");
  run.send(130 * kMinute, "in/d", "9");
  CHECK(run.command(140 * kMinute, shelving_at(std::nullopt, 0)) == "1");
  run.send(150 * kMinute, "in/d", "1");
  run.send(190 * kMinute, "in/d", "9");
  CHECK(run.said({"state"}) ==
        "1h10m out/d/p raised; 1h20m out/d/p cleared; 2h20m out/d/p raised; "
        "2h30m out/d/p cleared; 3h10m out/d/p raised");
}

TEST_CASE("`missing` follows a schedule for a watched key that has never sent") {
  Harness run(R"yaml(
    schedules: {shift: {timezone: UTC, times: [01:00-02:00]}}
    sources: {s: {topic: 'in/{device}'}}
    pipelines:
      p:
        from: s
        steps: [alert: {missing: "if(during('shift'), 10m, 5h)", watch: [d]}]
        to: out/{device})yaml");
  run.tick(4 * kHour);
  CHECK(run.said({"state", "reason"}) == "1h out/d raised no_data");
}

}  // namespace
}  // namespace weir::test
