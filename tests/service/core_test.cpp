#include <doctest/doctest.h>

#include <string>

#include "world/rig.h"

namespace weir::test {
namespace {

constexpr const char* kTwoBrokers = R"(
brokers:
  default: {url: "mqtt://near"}
  cloud: {url: "mqtt://far"}
)";

// Passes every reading on to the broker `cloud`.
std::string forwarding(const std::string& options = "", const std::string& brokers = kTwoBrokers) {
  return counting("  up: {from: sensors, to: {topic: up, broker: cloud, payload: '{value}'" +
                  options + "}}" + brokers);
}

TEST_CASE_FIXTURE(Rig,
                  "it starts with the broker down, and is ready once its subscriptions stand") {
  world.broker().set_reachable(false);
  start(forwarding());
  world.run_for(kMinute);
  CHECK(world.logged("ready") == 0);
  world.broker().set_reachable(true);
  world.broker("cloud").set_reachable(false);
  world.settle();
  CHECK(world.logged("ready") == 1);
  CHECK(world.broker().filters() == Lines{"in/+"});
}

TEST_CASE_FIXTURE(Rig, "a broker that is down holds up no other, and gets all in order later") {
  world.broker("cloud").set_reachable(false);
  start(forwarding());
  Lines expected;
  for (int count = 0; count < 300; ++count) {
    send(expected.emplace_back(std::to_string(-count)));
    if (count == 100) {
      restart(forwarding());
    } else if (count == 200) {
      world.kill();
      start(forwarding());
    }
  }
  CHECK(on("count/a").size() == 300);
  CHECK(status().outputs.queued == 300);
  world.broker("cloud").set_reachable(true);
  world.settle();
  CHECK((world.broker("cloud").payloads_on("up") == expected));
}

TEST_CASE_FIXTURE(Rig, "rate spaces outputs, and expire drops those that waited too long") {
  start(forwarding(", expire: 2050ms",
                   "\nbrokers: {default: {url: 'mqtt://a'}, cloud: {url: 'mqtt://b', rate: 10}}"));
  world.run_for(kMinute);
  send("1", 50);
  world.run_for(990 * kMillisecond);
  CHECK(world.broker("cloud").received().size() == 10);
  world.run_for(kMinute);
  CHECK(world.broker("cloud").received().size() == 21);
  CHECK(status().drops()[Drop::kExpired] == 29);
  CHECK(world.logged("dropped 29 outputs as expired") == 1);
}

TEST_CASE_FIXTURE(Rig, "limits.queue keeps the newest results") {
  world.broker("cloud").set_reachable(false);
  start(forwarding() + "limits: {queue: 64KiB}");
  const std::string padding(1000, 'x');
  for (int count = 1; count <= 100; ++count) {
    send(padding + std::to_string(count));
  }
  CHECK(status().outputs.bytes <= 64 * plan::kKiB);
  const std::uint64_t dropped = status().drops()[Drop::kQueueFull];
  world.broker("cloud").set_reachable(true);
  world.settle();
  const Lines arrived = world.broker("cloud").payloads_on("up");
  CHECK(arrived.size() + dropped == 100);
  CHECK(arrived.front() == padding + std::to_string(dropped + 1));
  CHECK(on("count/a").size() == 100);
}

TEST_CASE_FIXTURE(Rig, "a busy broker is tried again, and a refused output blocks nothing") {
  int answers = 0;
  world.broker().judge = [&](const Broker::Publication& publication) {
    if (publication.payload == "2") {
      return mqtt::Delivery::kRefused;
    }
    return ++answers < 4 ? mqtt::Delivery::kBusy : mqtt::Delivery::kConfirmed;
  };
  start();
  send("1", 3);
  world.run_for(2 * kSecond);  // The three pauses add up to 1.75 s.
  CHECK(on("count/a") == Lines{"1", "3"});
  CHECK(status().outputs.refused == 1);
}

TEST_CASE_FIXTURE(Rig, "an oversized payload is refused, and takes little of the journal") {
  start(counting("limits: {payload: 1KiB}"));
  send(std::string(100'000, '1'));
  CHECK(status().drops()[Drop::kTooLarge] == 1);
  CHECK(status().disk.journal_bytes < 4 * plan::kKiB);
}

TEST_CASE_FIXTURE(Rig, "filters follow the file, by reload and across restarts") {
  const std::string wider = R"(
sources: {sensors: {topic: ["in/{device}", "more/{device}"]}}
pipelines: {echo: {from: sensors, to: echo}})";
  start(wider);
  CHECK(world.broker().filters() == Lines{"in/+", "more/+"});
  SUBCASE("by reload") {
    world.reload(counting());
    world.settle();
    CHECK(world.broker().connections() == 1);
  }
  SUBCASE("across a kill, and a run that never reached the broker") {
    world.kill();
    world.broker().set_reachable(false);
    start();
    world.broker().set_reachable(true);
    restart();
  }
  CHECK(world.broker().filters() == Lines{"in/+"});
}

TEST_CASE_FIXTURE(Rig, "a reload that changes a broker reconnects, and loses nothing") {
  start();
  for (int round = 0; round < 10; ++round) {
    for (int count = 0; count < 5; ++count) {
      world.broker().publish("in/a", "1");
      world.act();
      world.act();
    }
    world.reload(counting("brokers: {default: {username: user" + std::to_string(round) + "}}"));
    world.act();
  }
  world.settle();
  CHECK(world.broker().connections() > 2);
  CHECK(on("count/a").size() == 50);
  CHECK(last_on("count/a") == "50");
}

TEST_CASE_FIXTURE(Rig, "a broker that a reload removes still gets the clears it is owed") {
  start(counting(R"(
  far:
    from: sensors
    steps: [alert: {when: value > 5}]
    to: {topic: far, broker: cloud, payload: "{state}"})" +
                 std::string(kTwoBrokers)));
  send("9");
  world.reload(counting("brokers: {default: {url: 'mqtt://near'}}"));
  world.run_for(2 * kMinute);
  CHECK(world.broker("cloud").payloads_on("far") == Lines{"raised", "cleared"});
  CHECK(status().sinks.size() == 1);
}

TEST_CASE_FIXTURE(Rig, "a new session makes old packet ids mean nothing") {
  start();
  send("1");
  world.broker().forget_session();
  world.settle();
  world.broker().publish("in/a", "1");
  for (int count = 0; count < 20; ++count) {
    world.broker().set_reachable(false);  // Sooner or later this flags it as a duplicate.
  }
  world.broker().set_reachable(true);
  world.settle();
  CHECK(on("count/a") == Lines{"1", "2"});
}

TEST_CASE_FIXTURE(Rig, "$health comes every ten seconds, and can raise an alert") {
  start(counting(R"(
  beat:
    from: $health
    to: {topic: beat, payload: "{uptime} {connected} {brokers.default.received} {drops.unreadable}"}
  disk:
    from: $health
    steps: [alert: {when: not disk_ok}]
    to: {topic: disk, payload: "{state}"})"));
  send("{");
  world.run_for(25 * kSecond);
  CHECK(on("beat") == Lines{"10 true 1 1", "20 true 1 1"});
  world.disk().health = Disk::Health::kFull;
  world.run_for(kMinute);
  world.disk().health = Disk::Health::kWell;
  world.run_for(kMinute);
  CHECK(on("disk") == Lines{"raised", "cleared"});
}

TEST_CASE_FIXTURE(Rig, "an idle daemon writes nothing") {
  start();
  send("1");
  world.run_for(2 * kHour);
  const std::uint64_t before = world.disk().bytes_flushed();
  world.run_for(2 * kHour);
  CHECK(world.disk().bytes_flushed() == before);
}

TEST_CASE_FIXTURE(Rig, "write_budget holds snapshots back, and a miss is reported") {
  const auto written_in_an_hour = [&](const std::string& state) {
    start(counting("state: {snapshot_every: 10s, " + state + "}"));
    const std::uint64_t before = world.disk().bytes_flushed();
    for (int count = 0; count < 360; ++count) {
      send("1");
      world.run_for(10 * kSecond);
    }
    return world.disk().bytes_flushed() - before;
  };
  SUBCASE("without one") { CHECK(written_in_an_hour("journal: false") > 5 * plan::kMiB); }
  SUBCASE("with one") {
    CHECK(written_in_an_hour("journal: false, write_budget: 24MiB") <= plan::kMiB);
    CHECK(status().disk.snapshots > 10);
  }
  SUBCASE("with one that the journal alone exceeds") {
    written_in_an_hour("write_budget: 1MiB");
    CHECK(status().disk.missed.write_budget);
    CHECK(world.logged("write_budget is exceeded") == 1);
  }
}

}  // namespace
}  // namespace weir::test
