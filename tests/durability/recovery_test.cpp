#include <doctest/doctest.h>

#include <algorithm>
#include <csignal>
#include <string>

#include "durability/crash_note.h"
#include "durability/saved_state.h"
#include "store/archive.h"
#include "store/journal_reader.h"
#include "world/rig.h"

namespace weir::test {
namespace {

constexpr const char* kStateDatabase = "/state/state.db";

TEST_CASE_FIXTURE(Rig, "a clean stop leaves no tail, and a restart says nothing twice") {
  start();
  send("9", 3);
  const std::string client_id = world.broker().client_id();
  restart();
  CHECK(world.logged("replaying 0 inputs") == 1);
  CHECK(world.broker().client_id() == client_id);
  send("9");
  CHECK(on("count/a") == Lines{"1", "2", "3", "4"});
  CHECK(on("hot/a") == Lines{"raised"});
}

TEST_CASE_FIXTURE(Rig, "after a kill the tail is replayed, and what was confirmed is not resent") {
  start();
  send("9", 3);
  world.kill();
  world.broker().publish("in/a", "1");
  start();
  CHECK(on("count/a") == Lines{"1", "2", "3", "4"});
  CHECK(on("hot/a") == Lines{"raised", "cleared"});
}

TEST_CASE_FIXTURE(Rig, "the tail is replayed under the saved configuration, not the edited one") {
  start();
  SUBCASE("that of the snapshot") { send("7"); }
  SUBCASE("that of a reload in the tail") {
    world.reload(counting("", "2"));
    send("3");
  }
  world.kill();
  start(counting("", "8"));
  // Only an alert that the replay has raised again can be cleared by the new threshold.
  CHECK(on("hot/a") == Lines{"raised", "cleared"});
}

TEST_CASE_FIXTURE(Rig, "a second daemon on the folder is refused") {
  start();
  const auto second =
      service::Core::open(plan_from(counting()), World::kFolder, world.disk(), world);
  CHECK(second.error().message.find("in use") != std::string::npos);
}

TEST_CASE_FIXTURE(Rig, "a damaged database is set aside, and the journal makes up for it") {
  start();
  send("9", 3);
  REQUIRE(world.stop());
  std::string damaged = world.disk().contents()[kStateDatabase];
  SUBCASE("with no snapshot left") { damaged.assign(damaged.size(), 'x'); }
  SUBCASE("with the last snapshot wrong") { damaged[damaged.rfind("stamp")] = 'x'; }
  world.disk().put(kStateDatabase, damaged);
  start();
  CHECK(world.logged("set aside as /state/state.db.damaged-1") == 1);
  CHECK((world.disk().contents()["/state/state.db.damaged-1"] == damaged));
  send("9");
  restart();
  CHECK(on("count/a") == Lines{"1", "2", "3", "4"});
  CHECK(on("hot/a") == Lines{"raised"});
  CHECK(world.logged("is damaged") == 1);
}

TEST_CASE_FIXTURE(Rig, "with a damaged database and no journal it starts empty, and says so") {
  const std::string yaml = counting("state: {journal: false}");
  start(yaml);
  send("1", 2);
  REQUIRE(world.stop());
  world.disk().put(kStateDatabase, std::string(9000, 'x'));
  start(yaml);
  send("1");
  CHECK(world.logged("starting empty") == 1);
  CHECK(on("count/a") == Lines{"1", "2", "1"});
}

TEST_CASE_FIXTURE(Rig, "an input in which Weir has crashed twice is skipped and kept") {
  start();
  send("1");
  send("424242");
  send("1");
  world.kill();
  input::Whereabouts poison;
  store::JournalReader reader(world.disk(), World::kFolder);
  while (const std::optional<store::JournalRecord> record = reader.next()) {
    if (record->body.find("424242") != std::string_view::npos) {
      poison = input::Whereabouts::of(*record);
    }
  }
  std::uint8_t crashes = 2;
  Disk::Health health = Disk::Health::kWell;
  SUBCASE("after two crashes") {}
  SUBCASE("also while the journal cannot be changed") { health = Disk::Health::kReadOnly; }
  SUBCASE("but not after one") { crashes = 1; }
  const durability::CrashBytes note =
      durability::encode_crash(poison, nullptr, {}, SIGABRT, crashes);
  world.disk().put("/state/crash", {note.data(), note.size()});
  world.disk().health = health;
  REQUIRE(world.start(counting()));
  CHECK(status().engine.messages == (crashes == 2 ? 2 : 3));
  world.kill();  // Before any snapshot, so the next recovery meets it again.
  world.disk().health = Disk::Health::kWell;
  start();
  send("1");
  CHECK(last_on("count/a") == (crashes == 2 ? "3" : "4"));
  const auto is_kept = [](const auto& file) {
    return file.first.starts_with("/state/skipped-") &&
           file.second.find("424242") != std::string::npos;
  };
  CHECK(std::ranges::any_of(world.disk().contents(), is_kept) == (crashes == 2));
  CHECK((world.logged("on in/a, which is skipped") > 0) == (crashes == 2));
}

TEST_CASE_FIXTURE(Rig, "a failing disk leaves alerts running, and heals by itself") {
  Disk::Health fault = Disk::Health::kFull;
  SUBCASE("full") {}
  SUBCASE("read-only") { fault = Disk::Health::kReadOnly; }
  start();
  send("1");
  world.disk().health = fault;
  send("9");
  world.run_for(kMinute);
  CHECK(on("hot/a") == Lines{"raised"});
  CHECK_FALSE(status().disk.problem.empty());
  CHECK(world.logged("the disk is failing") == 1);

  world.disk().health = Disk::Health::kWell;
  world.run_for(11 * kSecond);
  CHECK(status().disk.problem.empty());
  CHECK(world.logged("works again") == 1);
  world.kill();
  start();
  send("9");
  CHECK(on("count/a") == Lines{"1", "2", "3"});
  CHECK(on("hot/a") == Lines{"raised"});
}

TEST_CASE_FIXTURE(Rig, "it starts on a read-only disk, with its state") {
  start();
  send("1");
  world.kill();
  world.disk().health = Disk::Health::kReadOnly;
  start();
  send("1");
  CHECK(on("count/a") == Lines{"1", "2"});
  CHECK_FALSE(world.stop());
}

TEST_CASE_FIXTURE(Rig, "after a loss, the retained notice agrees with the alert again") {
  std::string yaml = counting();
  Disk::Health health = Disk::Health::kWell;
  SUBCASE("without a journal") { yaml = counting("state: {journal: false}"); }
  SUBCASE("on a full disk") { health = Disk::Health::kFull; }
  start(yaml);
  send("9");
  restart(yaml);
  world.disk().health = health;
  send("1");
  world.kill();
  world.disk().health = Disk::Health::kWell;
  start(yaml);
  world.run_for(2 * kSecond);
  CHECK(on("hot/a") == Lines{"raised", "cleared", "raised"});
}

TEST_CASE_FIXTURE(Rig, "without a journal, a notice soon brings a snapshot") {
  const std::string yaml = counting("state: {journal: false}");
  start(yaml);
  send("9");
  world.run_for(6 * kSecond);
  send("9");
  world.kill();
  start(yaml);
  send("1");
  CHECK(on("count/a") == Lines{"1", "2", "2"});
  CHECK(last_on("hot/a") == "cleared");
  CHECK(status().disk.journal_bytes == 0);
}

TEST_CASE_FIXTURE(Rig, "the journal stays within its limit, and loses nothing by that") {
  const std::string yaml = counting("state: {journal: 64KiB}");
  start(yaml);
  for (int count = 0; count < 400; ++count) {
    send(std::string(500, 'x'));
    REQUIRE(status().disk.journal_bytes <= 64 * plan::kKiB);
  }
  world.kill();
  start(yaml);
  send("1");
  CHECK(last_on("count/a") == "401");
}

TEST_CASE_FIXTURE(Rig, "a file that cannot be read stops the start, and stays as it is") {
  std::string unreadable = kStateDatabase;
  SUBCASE("the database") {}
  SUBCASE("the journal") { unreadable = "/state/journal/"; }
  start();
  send("9");
  REQUIRE(world.stop());
  const auto before = world.disk().contents();
  world.disk().intercept = [&](Disk::Operation operation, const std::string& path) {
    const bool fails = operation == Disk::Operation::kRead && path.starts_with(unreadable);
    return fails ? Disk::Verdict::kFail : Disk::Verdict::kProceed;
  };
  const auto refused =
      service::Core::open(plan_from(counting()), World::kFolder, world.disk(), world);
  REQUIRE_FALSE(refused);
  CHECK(refused.error().message.find("cannot be read") != std::string::npos);
  CHECK((world.disk().contents() == before));
  world.disk().intercept = nullptr;
  start();
  CHECK(status().engine.pipelines.at(1).raised == 1);
}

TEST_CASE_FIXTURE(Rig, "a start with an edited file logs the state that it loses") {
  start();
  send("9");
  restart(counting("", "6"));
  CHECK(world.logged("is lost to the new configuration") == 0);
  std::string yaml = counting();
  restart(yaml.replace(yaml.find("  hot:"), 6, "  warm:"));
  CHECK(world.logged("is lost to the new configuration, in 1 key; 1 raised alert cleared") == 1);
}

TEST_CASE_FIXTURE(Rig, "the state can be read with no daemon, and nothing changes") {
  CHECK_FALSE(durability::read_saved_state(world.disk(), World::kFolder, world));
  start();
  SUBCASE("from the snapshot") {
    send("9");
    REQUIRE(world.stop());
  }
  SUBCASE("from the journal alone") {
    send("9");
    world.kill();
  }
  SUBCASE("from both") {
    restart();
    send("9");
    world.kill();
  }
  const auto before = world.disk().contents();
  const auto machine = durability::read_saved_state(world.disk(), World::kFolder, world);
  REQUIRE(machine);
  CHECK((*machine)->engine().stats().pipelines.at(1).raised == 1);
  CHECK((world.disk().contents() == before));
}

TEST_CASE_FIXTURE(Rig, "without its database, a recovery goes on from a checkpoint") {
  // At QoS 0 the state holds nothing for each message, and so is small enough for a checkpoint.
  std::string yaml = counting("state: {journal: 128KiB}");
  yaml.insert(yaml.find("topic:"), "qos: 0, ");
  start(yaml);
  send("1", 3, "in/early");
  for (int round = 0; round < 14; ++round) {
    for (int count = 0; count < 100; ++count) {
      send("1" + std::string(150, ' '));
    }
    restart(yaml);
  }
  world.kill();
  const store::JournalFiles files = *store::list_journal(world.disk(), World::kFolder);
  REQUIRE(files.segments.front().archived);
  REQUIRE(files.segments.front().first > 100);
  REQUIRE(!files.checkpoints.empty());
  world.disk().erase(kStateDatabase);
  start(yaml);
  send("1", 1, "in/early");
  CHECK(last_on("count/early") == "4");
}

TEST_CASE_FIXTURE(Rig, "the archive gives way when something else fills the disk") {
  const std::string yaml = counting("state: {journal: 128KiB}");
  start(yaml);
  send("1" + std::string(1000, ' '), 60);
  restart(yaml);
  world.run_for(kMinute);
  const auto has_archive = [&] {
    return store::list_journal(world.disk(), World::kFolder)->segments.front().archived;
  };
  REQUIRE(has_archive());
  world.disk().health = Disk::Health::kFull;
  world.core().step(host::Worker::kStore);
  CHECK(status().disk.problem.empty());
  CHECK(!has_archive());
}

}  // namespace
}  // namespace weir::test
