#include <doctest/doctest.h>

#include <string>

#include "durability/saved_state.h"
#include "world/rig.h"

namespace weir::test {
namespace {

class LossRig : public Rig {
 public:
  Lines losses() {
    Lines names;
    for (const input::Loss& loss : status().losses) {
      names.emplace_back(loss.name());
    }
    return names;
  }

  Lines segments() {
    Lines paths;
    for (const auto& [path, bytes] : world.disk().contents()) {
      if (path.starts_with("/state/journal/")) {
        paths.push_back(path);
      }
    }
    return paths;
  }

  void fail_snapshots() {
    world.disk().intercept = [](Disk::Operation operation, const std::string& path) {
      const bool fails =
          operation == Disk::Operation::kWrite && path.starts_with("/state/state.db");
      return fails ? Disk::Verdict::kFail : Disk::Verdict::kProceed;
    };
  }
};

TEST_CASE_FIXTURE(LossRig, "stops, kills and power cuts with a working journal are no loss") {
  start();
  send("9");
  restart();
  world.kill();
  start();
  world.cut_power();
  start_and_read_back();
  CHECK(losses().empty());
  CHECK(on("hot/a") == Lines{"raised"});
  CHECK(world.broker().filters() == Lines{"in/+"});
  CHECK(status().engine.messages == 1);
}

TEST_CASE_FIXTURE(LossRig, "a raise whose key first appeared in a lost stretch is erased") {
  std::string yaml = counting();
  Disk::Health health = Disk::Health::kWell;
  SUBCASE("without a journal") { yaml = counting("state: {journal: false}"); }
  SUBCASE("on a full disk") { health = Disk::Health::kFull; }
  SUBCASE("on a read-only disk") { health = Disk::Health::kReadOnly; }
  start(yaml);
  restart(yaml);
  world.disk().health = health;
  send("9");
  world.kill();
  world.disk().health = Disk::Health::kWell;
  start_and_read_back(yaml);
  CHECK(on("hot/a") == Lines{"raised", ""});
  CHECK(losses() == Lines{"unjournalled_crash"});

  REQUIRE(world.core().command({.verb = engine::Command::Verb::kDismiss}));
  restart(yaml);
  CHECK(losses().empty());
}

TEST_CASE_FIXTURE(LossRig, "a missing file is a loss, which outlasts restarts and shows offline") {
  const std::string yaml = counting("state: {journal: 64KiB, snapshot_every: 1h}");
  start(yaml);
  send(std::string(500, '1'), 30);
  world.run_for(6 * kSecond);
  world.kill();
  std::string path;
  std::string expected;
  SUBCASE("the database") {
    path = "/state/state.db";
    expected = "database_missing";
  }
  SUBCASE("the last segment") {
    path = segments().back();
    expected = "journal_missing";
  }
  SUBCASE("a segment before it") {
    path = segments().at(1);
    expected = "journal_damaged";
  }
  REQUIRE(world.disk().remove(path));
  const auto offline = durability::read_saved_state(world.disk(), World::kFolder, world);
  REQUIRE(offline);
  CHECK((*offline)->losses().all().at(0).name() == expected);
  start(yaml);
  world.kill();
  start(yaml);
  restart(yaml);
  CHECK(losses() == Lines{expected});
  CHECK(status().losses.at(0).times == 1);
  CHECK(service::health_json(status()).find(R"("state_ok":false)") != std::string::npos);
}

TEST_CASE_FIXTURE(LossRig,
                  "while snapshots fail, the journal outgrows its limit and loses nothing") {
  const std::string yaml = counting("state: {journal: 64KiB}");
  start(yaml);
  fail_snapshots();
  send(std::string(500, 'x'), 200);
  CHECK(status().disk.journal_bytes > 64 * plan::kKiB);
  world.kill();
  world.disk().intercept = nullptr;
  start(yaml);
  send("1");
  CHECK(last_on("count/a") == "201");
  CHECK(losses().empty());
  world.run_for(kMinute);
  CHECK(status().disk.journal_bytes <= 64 * plan::kKiB);
}

}  // namespace
}  // namespace weir::test
