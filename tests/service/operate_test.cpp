#include <doctest/doctest.h>

#include <optional>
#include <string>
#include <tuple>

#include "world/rig.h"

namespace weir::test {
namespace {

using Verb = engine::Command::Verb;

std::string commanded() { return counting("brokers: {default: {command_topic: orders}}"); }

TEST_CASE("a command reads back from the journal, and one with an unknown verb does not") {
  for (const std::optional<std::string>& key : {std::optional<std::string>(), {""}, {"a/b"}}) {
    const engine::Command given{Verb::kShelve, "hot", key, "1f", kHour, {}, "me", "because"};
    std::string bytes;
    input::encode_input(input::CommandInput::of(given), bytes);
    const auto read = std::get<input::CommandInput>(*input::decode_input(bytes)).command();
    const auto fields = [](const engine::Command& c) {
      return std::tie(c.verb, c.target, c.key, c.alert_id, c.length, c.who, c.why);
    };
    CHECK((fields(read) == fields(given)));
    bytes[1] = 99;
    CHECK(!input::decode_input(bytes));
  }
}

TEST_CASE_FIXTURE(Rig, "a shelf outlasts the daemon, and ends when it would have") {
  start(commanded());
  send("1");
  SUBCASE("given on the gateway") {
    CHECK(*world.core().command({.verb = Verb::kShelve, .target = "hot", .length = kHour}) == 1);
  }
  SUBCASE("given over MQTT") {
    send(R"({"command": "shelve", "alert": "hot", "for": "1h"})", 1, "orders");
  }
  world.run_for(10 * kSecond);
  const Lines history = logged_entries(world, input::is_notice_or_action);
  REQUIRE(history.size() == 1);
  world.cut_power();
  start(commanded());
  CHECK(logged_entries(world, input::is_notice_or_action) == history);
  CHECK(world.logged("shelve hot for 1h") == 1);
  send("9");
  world.run_for(59 * kMinute);
  CHECK(last_on("hot/a").empty());
  world.run_for(kMinute);
  CHECK(last_on("hot/a") == "raised");
}

TEST_CASE("a command that the broker sends again is obeyed once") {
  std::uint64_t redeliveries = 0;
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    World world(seed);
    REQUIRE(world.start(commanded()));
    world.settle();
    world.broker().publish("in/a", "1");
    world.settle();
    bool taken = false;
    world.broker().on_taken = [&](const std::string& /*payload*/) { taken = true; };
    world.broker().publish("orders", R"({"command": "shelve", "alert": "hot", "for": "1h"})");
    while (!taken && world.act()) {
    }
    world.broker().set_reachable(false);
    world.broker().set_reachable(true);
    world.settle();
    CHECK(world.core().status().commands_done == 1);
    redeliveries += world.core().status().redeliveries;
  }
  CHECK(redeliveries > 0);
}

TEST_CASE_FIXTURE(Rig, "sources never see commands, and limits.payload does not cut them") {
  start(R"(
brokers: {default: {command_topic: orders}}
limits: {payload: 1KiB}
sources: {all: {topic: "{name}"}}
pipelines: {hot: {from: all, steps: [alert: {when: value > 5}]}})");
  send("9", 1, "a");
  send(R"({"command": "ack", "alert": "hot", "why": ")" + std::string(2000, 'x') + "\"}", 1,
       "orders");
  CHECK(status().commands_done == 1);
  CHECK(status().engine.messages == 1);
}

TEST_CASE_FIXTURE(Rig, "a reload is over once its subscriptions stand, or the broker is down") {
  start();
  std::optional<Lines> held;
  const auto reload = [&](const std::string& yaml) {
    held.reset();
    world.reload(yaml);
    world.core().when_subscribed([&] { held = world.broker().filters(); });
    world.settle();
    REQUIRE(held);
  };
  reload(commanded());
  CHECK(*held == Lines{"in/+", "orders"});
  world.broker().set_reachable(false);
  reload(counting());
  CHECK(*held == Lines{"in/+", "orders"});
}

TEST_CASE_FIXTURE(Rig, "whoever asks for a snapshot learns how it ended") {
  start();
  Lines outcomes;
  const auto ask = [&] {
    send("1");
    world.core().request_snapshot([&](const Result<std::uint64_t>& written) {
      outcomes.emplace_back(written && *written > 0 ? "saved" : "failed");
    });
    world.settle();
  };
  ask();
  world.disk().health = Disk::Health::kReadOnly;
  ask();
  CHECK(outcomes == Lines{"saved", "failed"});
}

}  // namespace
}  // namespace weir::test
