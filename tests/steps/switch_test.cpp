#include <fmt/format.h>

#include <optional>
#include <random>
#include <set>

#include "support/limits.h"

namespace weir::test {
namespace {

std::string switching(const std::string& steps, const std::string& source = "",
                      const std::string& name = "p", const std::string& to = "fan") {
  return fmt::format(
      "tables: {{limits: {{file: limits.csv, key: device}}}}\n"
      "schedules: {{quiet: {{timezone: UTC, times: [00:02-00:04, 00:07-00:08]}}}}\n"
      "sources: {{s: {{topic: 'in/{{device}}', {}}}}}\n"
      "pipelines: {{{}: {{from: s, steps: [{}], to: '{}/{{device}}'}}}}\n",
      source, name, steps, to);
}

// A switch on `value > limits.high and not during('quiet')`, asked what to do every second.
class SwitchHistory {
 public:
  static constexpr int kSeconds = 600;

  explicit SwitchHistory(unsigned seed)
      : random_(seed), fallback_(seed % 2 == 0), watched_(seed % 3 == 0), run_(edit()) {
    heard_ = watched_ ? std::optional(0) : std::nullopt;
    set_limit(0);
  }

  // Gives the number of commands.
  int check() {
    for (int now = 1; now < kSeconds; ++now) {
      act(now);
      if (const bool quiet = (now >= 120 && now < 240) || (now >= 420 && now < 480);
          std::exchange(quiet_, quiet) != quiet) {
        refresh(now);
      }
      if (pick(now % 200 < 120 ? 5 : 40) == 0) {
        give_input(now);
      }
    }
    run_.tick((kSeconds - 1) * kSecond);
    CHECK(run_.said({"state", "reason", "since"}) == fmt::to_string(fmt::join(expected_, "; ")));
    return static_cast<int>(expected_.size());
  }

 private:
  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  // Draws new times and a new lower threshold.
  std::string edit() {
    min_on_ = pick(3) * 15;
    min_off_ = pick(3) * 10;
    resend_ = 30 + pick(60);
    low_ = 20 + pick(6);
    return switching(fmt::format(
        "lookup: limits, switch: {{on_when: value > limits.high and not during('quiet'), "
        "off_when: value < {}, min_on: {}s, min_off: {}s, resend: {}s, stale: {}s, fallback: "
        "{}{}}}",
        low_, min_on_, min_off_, resend_, kStale, fallback_ ? "on" : "off",
        watched_ ? ", watch: [d]" : ""));
  }

  void set_limit(int now) {
    high_ = 24 + pick(10);
    set_limits(run_, now * kSecond, {"high"}, {{"d", std::to_string(high_)}});
  }

  void give_input(int now) {
    const Duration at = now * kSecond;
    const int kind = pick(12);
    if (kind == 0) {
      run_.reload(at, edit());
      refresh(now);
    } else if (kind == 1) {
      set_limit(now);
      refresh(now);
    } else if (kind == 2) {
      run_.set_connected(at, false);
      run_.set_connected(at, true);
      if (position_) {
        send(now, "resend");
      }
    } else if (kind == 3 && !quiet_) {
      run_.send(at, "in/d", "nan");
      heard_ = heard_.value_or(now);
    } else {
      value_ = 15 + pick(25);
      run_.send(at, "in/d", std::to_string(*value_));
      heard_ = now;
      stale_ = false;
      verdict_ = verdict();
      wanted_ = call_of(verdict_);
      act(now);
    }
  }

  std::pair<bool, bool> verdict() const { return {*value_ > high_ && !quiet_, *value_ < low_}; }
  static std::optional<bool> call_of(std::pair<bool, bool> verdict) {
    return verdict.first || verdict.second ? std::optional(verdict.first) : std::nullopt;
  }

  void refresh(int now) {
    if (value_ && std::exchange(verdict_, verdict()) != verdict() && !stale_) {
      wanted_ = call_of(verdict_);
    }
    act(now);
  }

  void act(int now) {
    if (heard_ && now - *heard_ >= kStale) {
      stale_ = true;
      wanted_ = fallback_;
    }
    const bool may_move = !position_ || now - moved_ >= (*position_ ? min_on_ : min_off_);
    if (wanted_ && wanted_ != position_ && may_move) {
      position_ = wanted_;
      moved_ = now;
      send(now, stale_ ? "stale" : "condition");
    } else if (position_ && now - sent_ >= resend_) {
      send(now, "resend");
    }
  }

  void send(int now, std::string_view reason) {
    sent_ = now;
    expected_.push_back(fmt::format("{} fan/d {} {} {}", format_duration(now * kSecond),
                                    *position_ ? "on" : "off", reason,
                                    format_time(kStart + (moved_ * kSecond))));
  }

  static constexpr int kStale = 35;

  std::mt19937 random_;
  bool fallback_;
  bool watched_;
  int min_on_ = 0;
  int min_off_ = 0;
  int resend_ = 0;
  int low_ = 0;
  int high_ = 0;
  Harness run_;
  bool quiet_ = false;
  bool stale_ = false;
  std::optional<int> value_;
  std::pair<bool, bool> verdict_;
  std::optional<int> heard_;
  std::optional<bool> position_;
  std::optional<bool> wanted_;
  int moved_ = 0;
  int sent_ = 0;
  std::vector<std::string> expected_;
};

TEST_CASE("a switch agrees with asking every second") {
  int commands = 0;
  for (unsigned seed = 0; seed < 18; ++seed) {
    CAPTURE(seed);
    commands += SwitchHistory(seed).check();
  }
  CHECK(commands > 300);
}

TEST_CASE("a switch keeps its position and its least time through any edit") {
  const std::string before = "switch: {on_when: value > 30, off_when: value < 26, min_on: 5m}";
  const std::string after = "switch: {on_when: temp > 30, off_when: temp < 26, min_on: 5m}";
  for (const std::string& edited :
       {switching(after), switching("where: temp < 99, set: {x: prev(temp)}, " + after),
        switching(after, "time: $arrival"), switching(after, "", "renamed")}) {
    CAPTURE(edited);
    Harness run(switching(before));
    run.send(0, "in/d", "45");
    run.send(30 * kSecond, "in/d", "20");
    const auto changes = run.engine().preview_reload(load_plan(edited));
    CHECK((changes.size() == 1 && changes.front().kept));
    run.reload(kMinute, edited);
    run.send(2 * kMinute, "in/d", R"({"temp": 45})");
    run.send(3 * kMinute, "in/d", R"({"temp": 20})");
    run.tick(kHour);
    CHECK(run.said({"state"}) == "0s fan/d on; 5m fan/d off");
  }
}

TEST_CASE("a switch follows its keys to other names, another order and another pipeline") {
  const auto plant = [](std::string_view topic, std::string_view before, std::string_view from) {
    return fmt::format(
        "sources: {{s: {{topic: 'in/{}'}}}}\n"
        "pipelines: {{{}, to: fan, steps: [switch: {{on_when: value > 30, min_on: 5m}}]}}{}}}\n",
        topic, before, from);
  };
  const auto said_after = [&](const std::string& edited) {
    Harness run(plant("{site}/{room}", "p: {from: s", ""));
    run.send(0, "in/a/b", "45");
    run.reload(kMinute, edited);
    run.send(2 * kMinute, "in/a/b", "20");
    run.tick(kHour);
    return run.said({"state"});
  };
  for (const std::string& edited :
       {plant("{site}/{zone}", "p: {from: s", ""),
        plant("{site}/{room}", "p: {from: s, by: [room, site]", ""),
        plant("{site}/{zone}", "q: {from: p", ", p: {from: s, steps: [where: value < 99]}")}) {
    CAPTURE(edited);
    CHECK(said_after(edited) == "0s fan on; 5m fan off");
  }
  CHECK(said_after(plant("{site}/{room}", "p: {from: s, by: [site]", "")) ==
        "0s fan on; 2m fan off");
}

TEST_CASE("a call that waits lapses when an edit makes the switch read other fields") {
  Harness run(switching("switch: {on_when: value > 30, min_on: 5m}"));
  run.send(0, "in/d", "45");
  run.send(kMinute, "in/d", "20");
  run.reload(2 * kMinute, switching("switch: {on_when: temp > 30, min_on: 5m}"));
  run.tick(kHour);
  CHECK(run.said({"state"}) == "0s fan/d on");
}

TEST_CASE("a switch tells a new output its position, and outlasts ttl") {
  const std::string steps = "switch: {on_when: value > 30}";
  Harness run(switching(steps));
  run.send(0, "in/d", "45");
  run.reload(30 * kDay, switching(steps, "", "p", "blower"));
  CHECK(run.said({"state", "reason"}) == "0s fan/d on condition; 30d blower/d on resend");
  CHECK_FALSE(run.sink().published.back().retain);
}

TEST_CASE("a switch watches the keys of a table for as long as they are in it") {
  Harness run(switching(
      "switch: {on_when: value > 30, stale: 10m, fallback: on, watch: limits, resend: 1h}"));
  set_limits(run, 0, {}, {{"a"}, {"b"}});
  set_limits(run, 5 * kMinute, {}, {{"a"}, {"c"}});
  set_limits(run, 20 * kMinute, {}, {{"c"}});
  run.tick(80 * kMinute);
  CHECK(run.said({"reason"}) == "10m fan/a stale; 15m fan/c stale; 1h15m fan/c resend");
}

TEST_CASE("a switch's conditions may read different messages") {
  Harness buttons(switching("switch: {on_when: start = 1, off_when: stop = 1}"));
  buttons.send(0, "in/d", R"({"start": 1})");
  buttons.send(kMinute, "in/d", R"({"stop": 1})");
  CHECK(buttons.said({"state"}) == "0s fan/d on; 1m fan/d off");

  Harness heartbeat(switching("switch: {on_when: temp > 30, off_when: during('quiet')}"));
  heartbeat.send(0, "in/d", R"({"temp": 35})");
  heartbeat.send(3 * kMinute, "in/d", R"({"battery": 90})");
  heartbeat.send(200 * kSecond, "in/d", R"({"temp": 20})");
  CHECK(heartbeat.said({"state"}) == "0s fan/d on; 3m20s fan/d off");
}

TEST_CASE("resuming a switch presses no button again, but makes the move that waited") {
  const auto after_pause = [](const std::string& rules, const std::vector<std::string>& payloads) {
    Harness run(switching("switch: {" + rules + "}"));
    Duration at = 0;
    for (const std::string& payload : payloads) {
      run.send(std::exchange(at, at + kSecond), "in/d", payload);
    }
    run.command(kMinute, {.verb = engine::Command::Verb::kPause, .target = "p"});
    run.command(2 * kMinute, {.verb = engine::Command::Verb::kResume, .target = "p"});
    run.tick(kHour);
    return run.said({"state"});
  };
  const std::string buttons = "on_when: start = 1, off_when: stop = 1";
  const std::string start = R"({"start": 1})";
  const std::string stop = R"({"stop": 1})";
  CHECK(after_pause(buttons, {start, stop}) == "0s fan/d on; 1s fan/d off");
  CHECK(after_pause(buttons, {stop, start, R"({"start": 0})"}) == "0s fan/d off; 1s fan/d on");
  CHECK(after_pause(buttons + ", min_on: 5m", {start, stop}) == "0s fan/d on; 5m fan/d off");
}

TEST_CASE("a switch goes off when a value runs out, or a window empties") {
  Harness latest(switching("switch: {on_when: 'latest(value, 90s) is not null'}"));
  latest.send(0, "in/d", "1");
  latest.tick(kHour);
  CHECK(latest.said({"state"}) == "0s fan/d on; 1m30s fan/d off");

  Harness window(
      switching("aggregate: {window: 1m, fields: {n: count()}}, switch: {on_when: n > 0}"));
  window.send(0, "in/d", "1");
  window.tick(kHour);
  CHECK(window.said({"state"}) == "1m fan/d on; 2m fan/d off");
}

TEST_CASE("a switch's times are the gateway's, through an outage and a step of the clock") {
  Harness run(switching("switch: {on_when: value > 30, stale: 10m, fallback: on}", "time: t"));
  run.send(0, "in/d", R"({"value": 20, "t": "2025-12-31T20:00:00Z"})");
  run.set_connected(kMinute, false);
  run.step_wall_clock(2 * kMinute, kHour);
  run.tick(kHour);
  CHECK(run.said({"state", "since"}) ==
        "0s fan/d off 2026-01-01T00:00:00Z; 10m fan/d on 2026-01-01T01:10:00Z");
}

TEST_CASE("a throttle delays a switch's latest command") {
  Harness run(switching("switch: {on_when: value > 30}, throttle: 1m"));
  run.send(0, "in/d", "45");
  run.send(10 * kSecond, "in/d", "20");
  run.tick(kHour);
  CHECK(run.said({"state"}) == "0s fan/d on; 1m fan/d off");
}

TEST_CASE("a command replaces only those of its own key, and none once keys are merged") {
  struct Commands final : engine::Sink {
    void publish(const engine::Publication& out) override {
      series[std::string(out.topic)].insert(out.is_command ? out.alarm : 0);
    }
    void warn(std::string_view /*message*/) override {}
    std::map<std::string, std::set<std::uint64_t>> series;
  } sink;
  engine::Engine running(load_plan(R"(
    sources: {s: {topic: 'in/{device}'}}
    pipelines:
      p: {from: s, steps: [switch: {on_when: value > 30}], to: own}
      later: {from: p, steps: [set: {x: 1}], to: later}
      merged: {from: p, by: [], to: merged})"),
                         sink);
  running.start({0, kStart});
  for (const char* payload : {"45", "20"}) {
    for (const char* topic : {"in/a", "in/b"}) {
      running.take({0, kStart}, engine::Message{std::nullopt, topic, payload});
    }
  }
  CHECK(sink.series["own"].size() == 2);
  CHECK(sink.series["later"].size() == 2);
  CHECK(sink.series["merged"] == std::set<std::uint64_t>{0});
}

}  // namespace
}  // namespace weir::test
