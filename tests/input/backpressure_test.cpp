// The core with an engine that is behind. Here it is behind because only the broker gets to act.
#include <doctest/doctest.h>

#include <string>

#include "world/rig.h"

namespace weir::test {
namespace {

const std::string kWatchingSilence = R"(
state: {journal: 64KiB}
sources:
  sensors: {topic: "in/{device}"}
pipelines:
  quiet:
    from: sensors
    steps: [alert: {missing: 3s}]
    to: {topic: "quiet/{device}", payload: "{state}"}
)";

struct BehindRig : Rig {
  void flood(int messages, const std::string& topic = "in/a") {
    for (int count = 0; count < messages; ++count) {
      world.broker().publish(topic, "1");
    }
    while (world.broker().act()) {
    }
  }
};

TEST_CASE_FIXTURE(BehindRig, "what the backlog has no room for stays with the broker") {
  start(counting("state: {journal: 64KiB}"));
  flood(3000);
  CHECK(status().input_paused);
  CHECK(status().backlog_bytes <= 32 * plan::kKiB);
  CHECK(world.broker().waiting() > 2000);
  world.run_for(5 * kSecond);
  CHECK(last_on("count/a") == "3000");
  CHECK(status().drops()[Drop::kOverload] == 0);
  CHECK(!status().input_paused);
}

TEST_CASE_FIXTURE(BehindRig, "one step applies only a slice of the backlog") {
  start(kWatchingSilence.substr(kWatchingSilence.find("sources")));
  flood(5000);
  CHECK(world.core().step(host::Worker::kEngine) == 0);
  CHECK(status().backlog_bytes > 0);
}

TEST_CASE_FIXTURE(BehindRig, "time in which input had to wait is no silence") {
  start(kWatchingSilence);
  send("1", 1, "in/b");
  flood(1000);
  world.broker().publish("in/b", "1");
  world.pass(kMinute);
  world.run_for(2 * kSecond);
  CHECK(on("quiet/b").empty());
  world.run_for(2 * kSecond);
  CHECK(on("quiet/b") == Lines{"raised"});
}

TEST_CASE_FIXTURE(BehindRig, "a wait ends when there is room, although no message follows") {
  start(kWatchingSilence);
  send("1", 1, "in/b");
  send(std::string(30'000, '1'));
  world.run_for(4100 * kMillisecond);
  CHECK(on("quiet/b") == Lines{"raised"});
}

TEST_CASE_FIXTURE(BehindRig, "a stall is no silence, and the time around it is") {
  start(kWatchingSilence);
  send("1");
  world.run_for(kSecond);
  world.stall(kMinute);
  world.run_for(1900 * kMillisecond);
  CHECK(on("quiet/a").empty());
  SUBCASE("in one run") { world.run_for(200 * kMillisecond); }
  SUBCASE("across a crash") {
    world.kill();
    start(kWatchingSilence);
    CHECK(on("quiet/a").empty());
    world.run_for(2100 * kMillisecond);  // A crash hides the time since the last input.
  }
  CHECK(on("quiet/a") == Lines{"raised"});
}

TEST_CASE_FIXTURE(BehindRig, "input that the journal does not give back is a loss, and no block") {
  start(counting("state: {journal: 256KiB}"));
  flood(1000);
  const auto segments = *store::list_segments(world.disk(), World::kFolder);
  const std::string path = store::segment_path(World::kFolder, segments[2].first);
  const std::string bytes = world.disk().contents().at(path);
  world.disk().erase(path);
  world.run_for(2 * kSecond);
  SUBCASE("for a moment") {
    world.disk().put(path, bytes);
    world.run_for(10 * kSecond);
    CHECK(last_on("count/a") == "1000");
    CHECK(world.logged("cannot be read") == 0);
  }
  SUBCASE("for good") {
    world.run_for(10 * kSecond);
    CHECK(last_on("count/a") == std::to_string(1000 - (segments[3].first - segments[2].first)));
    CHECK(world.logged("cannot be read") == 1);
  }
}

TEST_CASE_FIXTURE(BehindRig, "a reload outlasts the loss of its input") {
  start(counting("state: {journal: 64KiB}"));
  flood(200);
  const auto erase_journal = [&] {
    const auto segments = *store::list_segments(world.disk(), World::kFolder);
    for (const store::Segment& segment : segments) {
      world.disk().erase(store::segment_path(World::kFolder, segment.first));
    }
  };
  erase_journal();
  world.run_for(kSecond);
  world.reload(kWatchingSilence);
  erase_journal();
  world.run_for(10 * kSecond);
  REQUIRE(world.logged("cannot be read") > 0);
  send("1", 1, "in/b");
  world.run_for(4 * kSecond);
  CHECK(on("quiet/b") == Lines{"raised"});
}

TEST_CASE_FIXTURE(Rig, "the intake can say again how each broker last stood") {
  store::Journal journal(world.disk(), "/elsewhere", 0, 0, 0);
  input::StampClock clock(world, std::nullopt);
  input::Backlog backlog(world.disk(), "/elsewhere", journal);
  input::Intake intake(world, clock, journal, backlog);
  intake.configure(*plan_from(counting()));
  intake.submit(input::ConnectionInput{"a", false});
  intake.submit(input::ConnectionInput{"a", true});
  intake.submit(input::ConnectionInput{"b", false});
  while (backlog.next()) {
  }
  intake.restate_connections();
  std::string said;
  while (const auto record = backlog.next()) {
    const auto connection = std::get<input::ConnectionInput>(*input::decode_input(record->body));
    said.append(connection.broker).append(connection.connected ? "+" : "-");
  }
  CHECK(said == "a+b-");
}

TEST_CASE_FIXTURE(Rig, "the disk worker is woken after each sync of the intake's, which may fail") {
  start(counting());
  store::Journal journal(world.disk(), "/elsewhere", 0, 0, 0);
  input::StampClock clock(world, std::nullopt);
  input::Backlog backlog(world.disk(), "/elsewhere", journal);
  input::Intake intake(world, clock, journal, backlog);
  intake.configure(*plan_from(counting("state: {sync: always}")));
  intake.submit(input::MessageInput{.packet_id = 1});
  world.settle();
  REQUIRE_FALSE(world.act());
  // The engine has been woken for this backlog once, and is not again.
  intake.submit(input::MessageInput{.packet_id = 2});
  CHECK(world.act());
}

TEST_CASE_FIXTURE(Rig, "the intake tells what became of a message") {
  using Outcome = input::Receipt::Outcome;
  store::Journal journal(world.disk(), "/elsewhere", 0, 0, 0);
  input::StampClock clock(world, std::nullopt);
  input::Backlog backlog(world.disk(), "/elsewhere", journal);
  input::Intake intake(world, clock, journal, backlog);
  intake.configure(*plan_from(counting("limits: {payload: 64KiB}\nstate: {journal: 64KiB}")));
  const auto submit = [&](std::size_t bytes, std::uint16_t packet_id) {
    const std::string payload(bytes, 'x');
    return intake.submit(input::MessageInput{.payload = payload, .packet_id = packet_id}).outcome;
  };
  CHECK(submit(10, 0) == Outcome::kJournalled);
  CHECK(submit(100'000, 1) == Outcome::kTooLarge);
  CHECK(submit(10, 0) == Outcome::kOverload);
  CHECK(submit(10, 2) == Outcome::kJournalled);
  CHECK(intake.submit(input::CommandMessageInput{}).outcome == Outcome::kJournalled);
  CHECK(intake.overloads() == 1);
  world.disk().health = Disk::Health::kFull;
  CHECK(submit(10, 3) == Outcome::kInMemory);
  intake.set_mode(input::Intake::Mode::kShut);
  CHECK(submit(10, 4) == Outcome::kShut);
}

}  // namespace
}  // namespace weir::test
