#include <doctest/doctest.h>

#include <string>

#include "service/problem_watch.h"
#include "world/rig.h"
#include "world/site.h"

namespace weir::test {
namespace {

const engine::Command kPauseHot{.verb = engine::Command::Verb::kPause, .target = "hot"};
const engine::Command kResumeHot{.verb = engine::Command::Verb::kResume, .target = "hot"};

std::string own_alarms(World& world) {
  std::string text;
  for (const engine::ProblemKey& key : world.core().machine().engine().raised_problems()) {
    text += (text.empty() ? "" : "; ") + key.code + "/" + key.subject;
  }
  return text;
}

std::string listed_alarms(World& world) {
  std::string text;
  JsonWriter json(text);
  world.core().machine().engine().describe_alerts(json);
  return text;
}

TEST_CASE_FIXTURE(Rig, "a problem that lasts a minute raises $weir, and its end clears it") {
  start();
  send("1");
  send("{");
  REQUIRE(world.core().command(kPauseHot));
  world.run_for(59 * kSecond);
  CHECK(listed_alarms(world) == "[]");
  world.run_for(12 * kSecond);
  CHECK(own_alarms(world) == "paused/pipeline hot");
  CHECK(listed_alarms(world).find(R"("message":"pipeline hot: is paused since)") !=
        std::string::npos);

  const store::Position settled = world.core().machine().position();
  world.run_for(10 * kMinute);
  CHECK(world.core().machine().position() == settled);

  CHECK(*world.core().command({.target = "$weir", .key = "code=paused"}) == 1);
  CHECK_FALSE(world.core().command({.verb = kPauseHot.verb, .target = "$weir"}));
  REQUIRE(world.core().command(kResumeHot));
  world.run_for(11 * kSecond);
  CHECK(listed_alarms(world) == "[]");
}

TEST_CASE_FIXTURE(Rig, "$weir outlasts a crash with its problem, and not without it") {
  start();
  world.run_for(3 * kMinute);
  REQUIRE(own_alarms(world) == "no_messages/source sensors");
  REQUIRE(world.core().command({.target = "$weir"}));
  world.run_for(10 * kSecond);
  const std::string before = listed_alarms(world);
  world.cut_power();
  start();
  world.run_for(3 * kMinute);
  CHECK(listed_alarms(world) == before);

  world.kill();
  world.broker().publish("in/a", "1");
  start();
  world.run_for(61 * kSecond);
  CHECK(listed_alarms(world) == "[]");
}

std::string telling(const std::string& contact) {
  return counting("contacts: {ops: " + contact + "}\nnotify: {all: {to: ops}}");
}

TEST_CASE_FIXTURE(Rig, "a policy tells of $weir once, across a crash, and then of its end") {
  const std::string yaml =
      telling(R"({topic: ops, payload: "{group.alert} {new_count} {cleared_count}"})");
  start(yaml);
  send("1");
  REQUIRE(world.core().command(kPauseHot));
  world.run_for(80 * kSecond);
  CHECK(on("ops").empty());
  world.kill();
  start(yaml);
  world.run_for(10 * kMinute);
  CHECK(on("ops") == Lines{"$weir 1 0"});
  REQUIRE(world.core().command(kResumeHot));
  world.run_for(kMinute);
  CHECK(on("ops") == Lines{"$weir 1 0", "$weir 0 1"});
}

TEST_CASE_FIXTURE(Rig, "a person reads Weir's own problem once, in words") {
  start(telling(R"({topic: ops, payload: "{text}"})"));
  world.run_for(3 * kMinute);
  CHECK(on("ops") == Lines{"Warning: Weir: source sensors: has never had a message"});
}

TEST_CASE_FIXTURE(Rig, "what a policy or a contact loses is a problem") {
  start(telling("\"{substr(title, 0, 0)}\""));
  send("9");
  world.run_for(31 * kSecond);
  service::DaemonStatus now = status();
  now.engine.policies.at(0).dropped = 2;
  now.engine.policies.at(0).abridged = 1;
  Lines found;
  for (const service::Problem& problem : service::find_problems(now, {})) {
    found.push_back(std::string(problem.code) + "/" + problem.subject);
  }
  CHECK(found ==
        Lines{"alarms_dropped/notify all", "notices_abridged/notify all", "bad_topic/contact ops"});
}

TEST_CASE_FIXTURE(Rig, "news with no valid topic raises $weir, and is sent once that is mended") {
  start(telling("\"{substr(title, 0, 0)}\""));
  send("9");
  world.run_for(3 * kMinute);
  CHECK(own_alarms(world) == "bad_topic/contact ops");
  world.reload(telling(R"({topic: ops, payload: "{group.alert} {new_count} {cleared_count}"})"));
  world.run_for(kMinute);
  CHECK(std::ranges::count(on("ops"), "hot 1 0") == 1);
}

TEST_CASE("a takeover keeps a pause and its alarm, and the new node clears it") {
  Site site;
  const std::string yaml = counting("failover: {topic: pair}");
  REQUIRE(site.node(0).start(yaml));
  REQUIRE(site.run_until([&] { return site.is(0, failover::Role::kActive); }));
  REQUIRE(site.node(1).start(yaml));
  REQUIRE(site.run_until([&] { return site.is_paired(); }));
  site.hub().publish("in/a", "1");
  REQUIRE(site.node(0).core().command(kPauseHot));
  site.run_for(75 * kSecond);
  CHECK(own_alarms(site.node(1)) == "paused/pipeline hot");
  site.node(0).kill();
  site.run_for(90 * kSecond);
  CHECK(own_alarms(site.node(1)) == "no_standby/failover; paused/pipeline hot");
  REQUIRE(site.node(1).core().command(kResumeHot));
  site.run_for(11 * kSecond);
  CHECK(own_alarms(site.node(1)) == "no_standby/failover");
}

TEST_CASE("a contact for which every message fails for a while is not told so for ever") {
  constexpr int kLooksOfFailure = 30;
  std::set<engine::ProblemKey> raised;
  int messages = 0;
  int failing_for = kLooksOfFailure;
  service::ProblemWatch watch([&](const engine::OwnProblem& problem) {
    const engine::ProblemKey key{std::string(problem.code), std::string(problem.subject)};
    if (problem.level == engine::OwnProblem::kEnded ? raised.erase(key) > 0
                                                    : raised.insert(key).second) {
      ++messages;
      failing_for = kLooksOfFailure;
    }
  });
  for (int look = 0; look < 3 * 8640; ++look) {
    std::vector<service::Problem> problems;
    if (failing_for-- > 0) {
      problems.push_back({host::Severity::kError, "output_failing", "output pager"});
    }
    watch.look(problems, std::set(raised));
  }
  CHECK(messages == 10);
  CHECK(raised.empty());
}

}  // namespace
}  // namespace weir::test
