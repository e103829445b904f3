#include <doctest/doctest.h>

#include <memory>
#include <set>
#include <string>

#include "world/rig.h"
#include "world/site.h"

namespace weir::test {
namespace {

using failover::Role;

std::string paired(const std::string& more = "", const std::string& threshold = "5") {
  return counting(more, threshold) + "\nfailover: {topic: pair}\n";
}

// Node 0 starts as the active one.
class PairRig {
 public:
  void start(const std::string& yaml = paired()) {
    REQUIRE(site.node(0).start(yaml));
    await(0, Role::kActive);
    REQUIRE(site.node(1).start(yaml));
    await_pair();
  }

  void await(std::size_t node, Role role) {
    REQUIRE(site.run_until([&] { return site.is(node, role); }));
    site.run_for(kSecond);
  }
  void await_pair() {
    REQUIRE(site.run_until([&] { return site.is_paired(); }));
  }

  void send(const std::string& payload, const std::string& topic = "in/a") {
    site.hub().publish(topic, payload);
    site.run_for(kSecond);
  }

  // Without the repeats of a `weir-id`.
  Lines on(const std::string& topic, const std::string& broker = "default") {
    Lines lines;
    std::set<std::string> ids;
    for (const Broker::Publication& each : site.hub(broker).outputs()) {
      if (each.topic == topic && ids.insert(each.id).second) {
        lines.push_back(each.payload);
      }
    }
    return lines;
  }

  Site site;
};

TEST_CASE_FIXTURE(PairRig, "a takeover keeps timers, acknowledgements and undelivered outputs") {
  site.hub("cloud").set_running(false);
  site.node(1).step_wall(kDay);
  start(paired(R"(
  nag:
    from: sensors
    steps: [alert: {when: value > 5, repeat: 20s}]
    to: {topic: nag, payload: "{state}"}
  quiet:
    from: sensors
    steps: [alert: {missing: 1m}]
    to: {topic: quiet, payload: "{state}"}
  upload: {from: sensors, to: {topic: upload, broker: cloud, payload: "{value}"}}
brokers: {default: {}, cloud: {}}
)"));
  const Duration sent = site.elapsed();
  send("9");
  const engine::Command ack{.verb = engine::Command::Verb::kAcknowledge, .target = "nag"};
  CHECK(!site.node(1).core().command(ack));
  CHECK(site.node(0).core().command(ack));
  site.run_for(30 * kSecond);
  const std::size_t nags = on("nag").size();

  site.node(0).cut_power();
  site.hub("cloud").set_running(true);
  await(1, Role::kActive);
  CHECK(on("upload", "cloud") == Lines{"9"});
  REQUIRE(site.run_until([&] { return !on("quiet").empty(); }));
  // The takeover itself is no silence.
  CHECK(site.elapsed() - sent > kMinute + (2 * kSecond));
  CHECK(site.elapsed() - sent < kMinute + (5 * kSecond));
  CHECK(on("nag").size() == nags);
  send("1");
  CHECK(on("hot/a") == Lines{"raised", "cleared"});
}

TEST_CASE_FIXTURE(PairRig, "a node that is cut off stops sending before the other begins") {
  start(paired(R"(
  upload: {from: sensors, to: {topic: upload, broker: cloud}}
brokers: {default: {}, cloud: {rate: 2}}
)"));
  for (int count = 0; count < 30; ++count) {
    site.hub().publish("in/a", "1");
  }
  site.run_for(kSecond);
  std::string senders;
  site.uplink(0).on_output = [&] { senders += '0'; };
  site.uplink(1).on_output = [&] { senders += '1'; };
  site.uplink(0).cut = true;
  site.run_for(kMinute);
  CHECK(senders.starts_with('0'));
  CHECK(senders.rfind('0') < senders.find('1'));
  CHECK(on("upload", "cloud").size() == 30);
}

TEST_CASE_FIXTURE(PairRig, "a large state reaches the standby's disk") {
  REQUIRE(site.node(0).start(paired()));
  await(0, Role::kActive);
  for (int device = 0; device < 1500; ++device) {
    site.hub().publish("in/" + std::string(100, 'd') + std::to_string(device), "1");
  }
  send("9");
  site.run_for(10 * kSecond);
  REQUIRE(site.node(1).start(paired()));
  await_pair();
  send("9");

  site.node(0).kill();
  site.node(1).kill();
  REQUIRE(site.node(1).start(paired()));
  await(1, Role::kActive);
  CHECK(site.node(1).core().status().engine.pipelines[0].keys == 1501);
  send("9");
  CHECK(on("count/a") == Lines{"1", "2", "3"});
}

TEST_CASE_FIXTURE(PairRig, "after both have stopped, the later state leads") {
  start();
  REQUIRE(site.node(0).stop());
  REQUIRE(site.run_until([&] { return site.is(1, Role::kActive); }, kSecond));
  send("9");
  REQUIRE(site.node(1).stop());
  REQUIRE(site.node(0).start(paired()));
  site.run_for(kSecond);
  REQUIRE(site.node(1).start(paired()));
  await_pair();
  CHECK(site.is(1, Role::kActive));
  CHECK(on("hot/a") == Lines{"raised"});
}

TEST_CASE_FIXTURE(PairRig, "a node that returns alone catches up from its own session") {
  start();
  send("1");
  site.node(0).kill();
  await(1, Role::kActive);
  send("9");
  site.node(1).kill();
  send("1");
  REQUIRE(site.node(0).start(paired()));
  await(0, Role::kActive);
  CHECK(on("count/a").back() == "3");
  CHECK(on("hot/a").back() == "cleared");
}

TEST_CASE_FIXTURE(PairRig, "a node on its own carries on at once after a freeze") {
  REQUIRE(site.node(0).start(paired()));
  await(0, Role::kActive);
  send("9");
  site.uplink(0).frozen = true;
  site.run_for(10 * kSecond);
  site.uplink(0).frozen = false;
  send("1");
  CHECK(on("hot/a") == Lines{"raised", "cleared"});
}

TEST_CASE_FIXTURE(PairRig, "the active node keeps beating through a long backlog") {
  // Each message takes a tenth of a second, in which only the network moves.
  struct Slow final : input::Observer {
    explicit Slow(Site& given) : site(given) {}
    void tapped(std::string_view /*name*/, std::string_view /*json*/) override {}
    void received(Stamp /*now*/, const input::MessageInput& /*message*/) override {
      site.run_for(100 * kMillisecond);
    }
    Site& site;
  };
  start();
  site.node(0).core().observe(std::make_shared<Slow>(site));
  site.uplink(0).busy = true;
  for (int count = 0; count < 100; ++count) {
    site.hub().publish("in/a", "1");
  }
  site.run_for(kSecond);
  site.node(0).core().step(host::Worker::kEngine);
  site.uplink(0).busy = false;
  site.node(0).core().observe(nullptr);
  await_pair();
  send("1");
  CHECK(site.status(0).epoch == 1);
  CHECK(on("count/a").back() == "101");
}

TEST_CASE_FIXTURE(PairRig, "a refused node never takes over, and joins once it agrees") {
  start();
  site.node(1).reload(paired("", "6"));
  await(1, Role::kRefused);
  CHECK(site.status(0).problem.ends_with("is refused: pipelines.hot differs"));
  site.node(0).kill();
  site.run_for(kMinute);
  CHECK(site.is(1, Role::kRefused));
  REQUIRE(site.node(0).start(paired("", "6")));
  await_pair();
  CHECK(site.is(0, Role::kActive));
}

TEST_CASE_FIXTURE(PairRig, "$health tells of a lost standby, and sources miss the pair's topics") {
  start(R"(
sources:
  all: {topic: "{path...}", exclude: "out/#"}
pipelines:
  echo: {from: all, to: out/echo}
  role: {from: $health, to: {topic: out/role, payload: "{failover.role} {failover.lag < 1}"}}
  no_standby:
    from: $health
    steps: [alert: {when: not failover.in_step, for: 20s, message: "{failover.problem}"}]
    to: {topic: out/no_standby, payload: "{message}"}
failover: {topic: pair}
)");
  site.run_for(kMinute);
  CHECK(on("out/role").back() == "active true");
  CHECK(on("out/no_standby").empty());
  site.node(1).kill();
  site.run_for(kMinute);
  CHECK(on("out/no_standby") == Lines{"no other node is heard"});
  CHECK(on("out/echo").empty());
}

TEST_CASE_FIXTURE(PairRig, "junk on the pair's topics changes nothing") {
  start();
  for (const char* payload : {"", "WEIRHB1", "12345678", "text that is longer than any header"}) {
    send(payload, "pair/beat");
    send(payload, "pair/mark");
  }
  send("9");
  CHECK(site.is_paired());
  CHECK(site.status(0).epoch == 1);
  CHECK(on("count/a") == Lines{"1"});
}

TEST_CASE_FIXTURE(PairRig, "each node has the whole alarm log, and each entry once") {
  const auto log_of = [&](std::size_t node) {
    return logged_entries(site.node(node), input::is_notice_or_action);
  };
  start();
  send("9");
  site.run_for(2 * kMinute);
  send("1");
  SUBCASE("after a power cut") { site.node(0).cut_power(); }
  SUBCASE("after a kill") { site.node(0).kill(); }
  site.hub().publish("in/a", "9");
  await(1, Role::kActive);
  site.run_for(2 * kMinute);  // The node that is away finds this raise in no snapshot of the state.
  send("1");
  REQUIRE(site.node(0).start(paired()));
  await_pair();
  send("9");
  for (const Duration wait : {kSecond, 2 * kMinute}) {
    site.run_for(wait);
    // The others are of `$weir`, which the missing node has raised.
    CHECK(std::ranges::count_if(log_of(1), [](const std::string& entry) {
            return entry.find("$weir") == std::string::npos;
          }) == 5);
    CHECK(log_of(0) == log_of(1));
  }
  CHECK(site.node(0).core().machine().alarm_log().latest(1).empty());
  const auto anything = [](const store::LogEntry& /*entry*/) { return true; };
  CHECK(logged_entries(site.node(0), anything) == logged_entries(site.node(1), anything));
}

}  // namespace
}  // namespace weir::test
