#include <doctest/doctest.h>

#include <string>

#include "world/rig.h"

namespace weir::test {
namespace {

TEST_CASE_FIXTURE(Rig, "a correction is an input, so a crash neither loses nor doubles it") {
  start_and_read_back();
  send("9");
  world.broker().restart_with({});
  world.settle();
  world.broker().set_stalled(true);
  world.run_for(kTimeToReadBack);
  REQUIRE(status().outputs.queued == 1);
  world.kill();
  world.broker().set_stalled(false);
  start_and_read_back();
  CHECK(on("hot/a") == Lines{"raised", "raised"});
}

TEST_CASE_FIXTURE(Rig, "a notice that waited for the broker is not repeated") {
  start_and_read_back();
  world.broker().set_stalled(true);
  send("9");
  world.broker().restart_with({{"hot/a", "cleared"}});
  world.broker().set_stalled(false);
  world.run_for(kMinute);
  CHECK(on("hot/a") == Lines{"raised"});
}

TEST_CASE_FIXTURE(Rig, "a notice that was dropped for breaking the connection is not sent again") {
  int tries = 0;
  world.broker().judge = [&](const Broker::Publication& publication) {
    const bool is_bad = publication.topic.starts_with("hot/long");
    tries += is_bad ? 1 : 0;
    return is_bad ? mqtt::Delivery::kHungUp : mqtt::Delivery::kConfirmed;
  };
  start_and_read_back(R"(
sources: {sensors: {topic: "in/{device}"}}
pipelines:
  hot: {from: sensors, steps: [alert: {when: value > 5}], to: {topic: "hot/{device}", payload: "{state}"}}
)");
  send("9", 1, "in/long" + std::string(100, 'g'));
  send("9");
  world.run_for(2 * kMinute);
  CHECK(status().outputs.refused == 1);
  const int before = tries;
  world.run_for(2 * kMinute);
  CHECK(tries == before);

  world.broker().judge = nullptr;
  world.broker().restart_with(world.broker().retained());
  world.run_for(kTimeToReadBack);
  CHECK(world.broker().retained().size() == 2);
}

TEST_CASE_FIXTURE(Rig, "a broker that was busy and comes back empty gets every notice again") {
  start_and_read_back();
  send("9");
  bool recovers = false;
  SUBCASE("if it took the last one") { recovers = true; }
  SUBCASE("if it could be read") {
    world.broker().restart_with(world.broker().retained());
    world.run_for(kTimeToReadBack);
    send("1");
    send("9");
  }
  world.broker().judge = [](const Broker::Publication& publication) {
    return publication.retain ? mqtt::Delivery::kBusy : mqtt::Delivery::kConfirmed;
  };
  send("9", 1, "in/b");
  world.broker().judge = nullptr;
  if (recovers) {
    world.run_for(kTimeToReadBack);
  }
  world.broker().restart_with({});
  world.run_for(kMinute);
  CHECK((world.broker().retained() == Broker::Retained{{"hot/a", "raised"}, {"hot/b", "raised"}}));
}

TEST_CASE_FIXTURE(Rig, "a retry waits for the answer to the subscriptions that read back") {
  start();
  world.broker().judge = [](const Broker::Publication&) { return mqtt::Delivery::kBusy; };
  send("1");
  world.broker().judge = nullptr;
  Lines filters_at_retry;
  world.broker().on_sent = [&](const Broker::Publication&) {
    filters_at_retry = world.broker().filters();
  };
  world.run_for(kTimeToReadBack);
  CHECK(on("count/a") == Lines{"1"});
  CHECK(filters_at_retry == Lines{"hot/+", "in/+"});
}

TEST_CASE_FIXTURE(Rig, "what only shares the notices' filter is never erased") {
  const std::string yaml = counting(R"(
  kept:
    from: sensors
    to: {topic: "hot/{device}-copy", payload: "{value}", retain: true}
state: {journal: false})");
  start(yaml);
  send("raised");
  world.kill();
  Broker::Retained retained = world.broker().retained();
  retained["hot/x"] = "no state of an alert";
  world.broker().restart_with(retained);
  start_and_read_back(yaml);
  CHECK((world.broker().retained() == retained));
}

TEST_CASE_FIXTURE(Rig, "notices are read back beside sources whose filters overlap theirs") {
  std::string topic;
  SUBCASE("and cover them") { topic = "hot/#"; }
  SUBCASE("in part") { topic = "+/a"; }
  SUBCASE("and lie within them") { topic = "hot/other"; }
  const std::string yaml = R"(
sources:
  sensors: {topic: "in/{device}"}
  other: {topic: ")" + topic +
                           R"("}
pipelines:
  seen: {from: other}
  hot: {from: sensors, steps: [alert: {when: value > 5}], to: {topic: "hot/{device}", payload: "{state}"}}
)";
  start_and_read_back(yaml);
  const Lines filters = world.broker().filters();
  send("9", 1, "in/b");
  world.broker().restart_with({{"hot/b", "cleared"}});
  world.run_for(kTimeToReadBack);
  CHECK(on("hot/b") == Lines{"raised", "raised"});
  CHECK(world.broker().filters() == filters);
}

}  // namespace
}  // namespace weir::test
