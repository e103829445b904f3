#include <doctest/doctest.h>

#include <random>
#include <string>

#include "support/harness.h"

namespace weir::test {
namespace {

const engine::Command kPauseP{.verb = engine::Command::Verb::kPause, .target = "p", .who = "me"};
const engine::Command kResumeP{.verb = engine::Command::Verb::kResume, .target = "p"};

std::string pausable(const std::string& steps, const std::string& more = "") {
  return "sources: {s: {topic: 'in/{d}'}}\npipelines:\n  p: {from: s, to: 'out/{d}', steps: [" +
         steps + "]}\n" + more;
}

TEST_CASE("a paused pipeline keeps its state, and takes nothing until it is resumed") {
  Harness h(pausable("set: {n: total(1)}"));
  h.send(0, "in/a", "1");
  CHECK(h.command(kSecond, kPauseP) == "1");
  CHECK(h.command(kSecond, kPauseP) == "'p' is paused already");
  h.send(kMinute, "in/a", "1");
  h.reload(2 * kMinute, pausable("set: {n: total(1), more: 1}"));
  h.send(3 * kMinute, "in/a", "1");
  CHECK(h.engine().stats().pipelines[0].pause->who == "me");
  CHECK(h.command(30 * kDay, kResumeP) == "1");
  CHECK(h.command(30 * kDay, kResumeP) == "'p' is not paused");
  h.send(31 * kDay, "in/a", "1");
  CHECK(h.said({"n"}) == "0s out/a 1; 31d out/a 2");
}

TEST_CASE("what a device reported during a pause counts when it ends") {
  Harness h(pausable("alert: {when: open, for: 10m}"));
  h.send(0, "in/closes", R"({"open": true})");
  h.send(8 * kMinute, "in/recovers", R"({"open": true})");
  h.send(8 * kMinute, "in/stays", R"({"open": true})");
  h.command(12 * kMinute, kPauseP);
  h.send(20 * kMinute, "in/closes", R"({"open": false})");
  h.send(20 * kMinute, "in/recovers", R"({"open": false})");
  h.send(20 * kMinute, "in/opens", R"({"open": true})");
  h.send(21 * kMinute, "in/opens", R"({"battery": 3})");
  h.command(kHour, kResumeP);
  h.tick(2 * kHour);
  CHECK(h.said({"state"}) ==
        "10m out/closes raised; 1h out/closes cleared; 1h10m out/stays raised; 1h10m out/opens "
        "raised");
}

TEST_CASE("a pause is no silence, here or downstream, and ends no alarm") {
  Harness h(pausable("alert: {when: value > 5, clear_after: 5m}", R"(
  copy: {from: s}
  dead: {from: copy, steps: [alert: {missing: 5m}], to: 'dead/{d}'}
  empty:
    from: copy
    steps: [aggregate: {window: 1m, empty: true, fields: {n: count()}}, alert: {when: n = 0}]
    to: 'empty/{d}'
)"));
  h.send(0, "in/a", "9");
  h.command(30 * kSecond, kPauseP);
  CHECK(h.command(30 * kSecond, {.verb = kPauseP.verb, .target = "copy"}) == "3");
  h.send(59 * kMinute, "in/a", "9");
  h.command(kHour, kResumeP);
  CHECK(h.command(kHour, {.verb = kResumeP.verb, .target = "copy"}) == "3");
  CHECK(h.said({"state"}) == "0s out/a raised");
  h.tick(2 * kHour);
  CHECK(h.said({"state"}) == "1h2m empty/a raised; 1h5m out/a cleared; 1h5m dead/a raised");
}

TEST_CASE("a paused alert holds back no other, and a limit edited meanwhile applies afterwards") {
  const auto with_limit = [](const std::string& limit) {
    return pausable("alert: {when: value > " + limit + "}",
                    "  q: {from: s, steps: [alert: {when: value > 1, unless: p}], to: 'q/{d}'}");
  };
  Harness h(with_limit("5"));
  h.send(0, "in/a", "9");
  h.command(kMinute, kPauseP);
  h.reload(2 * kMinute, with_limit("10"));
  h.command(3 * kMinute, kResumeP);
  CHECK(h.said({"state"}) == "0s out/a raised; 1m q/a raised; 3m out/a cleared");
}

TEST_CASE("a paused switch stays put, and then follows the latest reading and no older one") {
  Harness h(pausable("switch: {on_when: value > 5, min_on: 5m, stale: 10m, fallback: 'off'}"));
  for (const std::string device : {"in/cools", "in/warms_again"}) {
    h.send(0, device, "9");
    h.send(0, device, "1");
  }
  h.command(kMinute, kPauseP);
  h.send(2 * kMinute, "in/warms_again", "9");
  h.command(kHour, kResumeP);
  h.tick(2 * kHour);
  CHECK(h.said({"state", "reason"}) ==
        "0s out/cools on condition; 0s out/warms_again on condition; 1h out/cools off condition; "
        "1h10m out/warms_again off stale");
}

TEST_CASE("a schedule that came and went during a pause raises nothing") {
  Harness h(pausable("alert: {when: \"open and during('night')\"}",
                     "schedules: {night: {timezone: UTC, times: [01:00-02:00]}}"));
  h.send(0, "in/a", R"({"open": true})");
  h.command(kMinute, kPauseP);
  h.command(3 * kHour, kResumeP);
  h.tick(kDay + (90 * kMinute));
  CHECK(h.said({"state"}) == "1d1h out/a raised");
}

TEST_CASE("a replay may end during a pause") {
  Harness h(pausable("aggregate: {window: 1m, fields: {n: count()}}"));
  h.send(0, "in/a", "1");
  h.command(kSecond, kPauseP);
  h.finish();
  CHECK(h.take().empty());
}

TEST_CASE("whatever the pauses, an alarm ends up as the last reading says") {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Harness h(pausable("alert: {when: value > 5, for: 1m, clear_for: 1m, repeat: 7m}"));
    std::map<std::string, bool> is_hot;
    std::map<std::string, bool> is_raised;
    const auto follow = [&](bool paused) {
      for (const Published& notice : h.take()) {
        CHECK_FALSE(paused);
        is_raised[notice.topic] = notice["state"] == "raised";
      }
    };
    bool paused = false;
    Duration now = 0;
    for (int step = 0; step < 40 || paused; ++step) {
      now += static_cast<Duration>(1 + (random() % 100)) * kSecond;
      h.tick(now);
      follow(paused);
      if (random() % 6 == 0) {
        paused = !paused;
        h.command(now, paused ? kPauseP : kResumeP);
      } else {
        const std::string device = std::to_string(random() % 3);
        const bool hot = random() % 2 == 0;
        is_hot["out/" + device] = hot;
        h.send(now, "in/" + device, hot ? "9" : "1");
      }
      follow(paused);
    }
    h.tick(now + kMinute);
    follow(false);
    for (const auto& [topic, hot] : is_hot) {
      CHECK(is_raised[topic] == hot);
    }
  }
}

}  // namespace
}  // namespace weir::test
