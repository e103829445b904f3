#include <doctest/doctest.h>

#include <map>
#include <random>
#include <string>

#include "engine/retained_notices.h"
#include "support/harness.h"

namespace weir::test {
namespace {

using engine::Corrections;

std::string alerting_to(const std::string& to,
                        const std::string& steps = "alert: {when: value > 5}") {
  return "sources: {s: {topic: 'in/{device}'}}\npipelines:\n  p: {from: s, steps: [" + steps +
         "], to: " + to + "}\n";
}

// What a broker would retain: `topic=state` for each.
std::string retained_of(const Harness& run) {
  std::map<std::string, std::string> states;
  for (const Published& message : run.sink().published) {
    if (message.retain && message.payload.empty()) {
      states.erase(message.topic);
    } else if (message.retain) {
      states[message.topic] = message["state"];
    }
  }
  std::string text;
  for (const auto& [topic, state] : states) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", topic, state);
  }
  return text;
}

void correct_with(Harness& run, Duration at, const Corrections& corrections) {
  run.input(
      at, [&](engine::Engine& engine, Stamp now) { engine.correct_retained(now, 0, corrections); });
}

Corrections restating(Harness& run, const std::string& topic) {
  const auto wanted = run.engine().retained().wanted(0, topic);
  return {{{topic, wanted ? wanted->hash : 0}}};
}

TEST_CASE("a topic that a second key uses is erased once, and retains nothing more") {
  Harness run(alerting_to("all"));
  run.send(0, "in/a", "9");
  run.send(0, "in/a", "1");
  run.send(0, "in/a", "9");
  CHECK(retained_of(run) == "all=raised");
  run.take();
  run.send(0, "in/b", "9");
  run.reload(0, alerting_to("all", "alert: {when: value > 6}"));
  run.send(0, "in/b", "1");
  run.send(0, "in/c", "9");
  CHECK(run.said({"state"}) == "0s all -; 0s all raised; 0s all cleared; 0s all raised");
  CHECK(retained_of(run).empty());
}

TEST_CASE("two alerts of one key share a topic too, whatever becomes of their fields") {
  Harness run(alerting_to(
      "'out/{device}'",
      "alert: [{name: x, when: value > 5}, {name: y, when: value > 7}], select: [state]"));
  run.send(0, "in/a", "6");
  run.send(0, "in/b", "8");
  CHECK(retained_of(run) == "out/a=raised");
}

TEST_CASE("a later pipeline's topic is shared by the alarms that feed it") {
  Harness run(alerting_to("[]") + "  q: {from: p, by: [], to: all}\n");
  run.send(0, "in/a", "9");
  CHECK(retained_of(run) == "all=raised");
  run.send(0, "in/b", "9");
  CHECK(retained_of(run).empty());
}

TEST_CASE("`retain: true` keeps the last notice of a shared topic") {
  Harness run(alerting_to("{topic: all, retain: true}"));
  run.send(0, "in/a", "9");
  run.send(0, "in/b", "9");
  run.send(0, "in/b", "1");
  CHECK(run.said({"state"}) == "0s all raised; 0s all raised; 0s all cleared");
  CHECK(retained_of(run) == "all=cleared");
}

TEST_CASE("an alarm that is gone shares no topic with the one that replaces it") {
  Harness run(alerting_to("all"));
  run.send(0, "in/a", "9");
  SUBCASE("forgotten") {
    run.command(0, {.verb = engine::Command::Verb::kForget, .target = "p", .key = "a"});
  }
  SUBCASE("renamed") { run.reload(0, alerting_to("all", "alert: {name: new, when: value > 5}")); }
  SUBCASE("expired") { run.send(0, "in/a", "1"); }
  run.send(8 * kDay, "in/b", "9");
  CHECK(retained_of(run) == "all=raised");
}

TEST_CASE("forgetting a quiet key leaves another's raise on the same topic") {
  Harness run(alerting_to("all"));
  run.send(0, "in/a", "9");
  run.send(0, "in/b", "1");
  run.command(0, {.verb = engine::Command::Verb::kForget, .target = "p", .key = "b"});
  CHECK(retained_of(run) == "all=raised");
}

TEST_CASE("a raise does not stay on a topic that its alarm has left") {
  SUBCASE("by a field in the topic") {
    Harness run(alerting_to("'{state}/{device}'"));
    run.send(0, "in/a", "9");
    run.send(0, "in/a", "1");
    CHECK(retained_of(run) == "cleared/a=cleared");
  }
  SUBCASE("by a reload of a later pipeline") {
    Harness run(alerting_to("[]") + "  q: {from: p, to: 'old/{device}'}\n");
    run.send(0, "in/a", "9");
    run.reload(0, alerting_to("[]") + "  q: {from: p, to: 'new/{device}'}\n");
    CHECK(retained_of(run).empty());
  }
}

TEST_CASE("a correction repeats the very notice, unless a newer one has left since") {
  Harness run(alerting_to("'out/{device}'"));
  run.send(0, "in/a", "9");
  run.send(0, "in/a", "8");
  const std::string notice = run.take().at(0).payload;
  const Corrections corrections = restating(run, "out/a");
  correct_with(run, kHour, corrections);
  CHECK(run.take().at(0).payload == notice);
  run.send(kHour, "in/a", "1");
  correct_with(run, kHour, corrections);
  CHECK(run.said({"state"}) == "1h out/a cleared");
}

TEST_CASE("a notice too large to keep is made again, and is then the one that is wanted") {
  Harness run(alerting_to("'out/{device}'",
                          "alert: {when: value > 5, message: " + std::string(3000, 'x') + "}"));
  run.send(0, "in/a", "9");
  run.send(0, "in/a", "8");
  const std::string id = run.take().at(0)["alert_id"];
  correct_with(run, 0, restating(run, "out/a"));
  const Published again = run.take().at(0);
  CHECK(again["alert_id"] == id);
  CHECK(run.engine().retained().wanted(0, "out/a")->hash == stable_hash(again.payload));
}

TEST_CASE("a raise whose clear was filtered out is not wanted, nor an expired one repeated") {
  std::string yaml =
      alerting_to("'out/{device}'", "alert: {when: value > 5}, where: state = 'raised'");
  SUBCASE("filtered") {}
  SUBCASE("expired") { yaml = alerting_to("{topic: 'out/{device}', expire: 1m}"); }
  Harness run(yaml);
  run.send(0, "in/a", "9");
  run.send(0, "in/a", "1");
  run.take();
  correct_with(run, kHour, restating(run, "out/a"));
  CHECK(run.said({"state"}) == "1h out/a -");
}

TEST_CASE("on a doubted broker that cannot be read, each quiet key's topic is erased once") {
  Harness run(alerting_to("'out/{device}'"));
  run.send(0, "in/raised", "9");
  run.send(0, "in/calm", "1");
  run.take();
  const Corrections blind{.reading = Corrections::Reading::kBlind};
  correct_with(run, 0, blind);
  CHECK(run.said({}).empty());
  run.input(0, [](engine::Engine& engine, Stamp /*now*/) { engine.doubt_retained(); });
  correct_with(run, 0, blind);
  run.send(0, "in/new", "1");
  correct_with(run, 0, blind);
  CHECK(run.said({"state"}) == "0s out/calm -; 0s out/new -");
}

std::string unshared_states(const std::map<std::string, std::map<std::string, bool>>& raised) {
  std::string states;
  for (const auto& [topic, alarms] : raised) {
    if (alarms.size() == 1) {
      states += fmt::format("{}out/{}={}", states.empty() ? "" : " ", topic,
                            alarms.begin()->second ? "raised" : "cleared");
    }
  }
  return states;
}

TEST_CASE("a topic retains a notice exactly while one alarm has used it") {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    Harness run(alerting_to("'out/{substr(device, 1, 1)}'"));
    std::map<std::string, std::map<std::string, bool>> raised;  // By topic, then by device.
    for (int count = 0; count < 25; ++count) {
      const std::string group(1, static_cast<char>('a' + (random() % 4)));
      const std::string device = group + std::to_string(random() % 2);
      const bool is_high = random() % 3 == 0;
      run.send(0, "in/" + device, is_high ? "9" : "1");
      if (is_high || raised[group].contains(device)) {
        raised[group][device] = is_high;
      }
      REQUIRE(retained_of(run) == unshared_states(raised));
    }
  }
}

}  // namespace
}  // namespace weir::test
