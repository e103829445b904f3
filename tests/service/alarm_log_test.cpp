#include <doctest/doctest.h>

#include <random>
#include <string>

#include "world/rig.h"

namespace weir::test {
namespace {

class LogRig : public Rig {
 public:
  Lines entries(std::string_view event) {
    return logged_entries(world, [&](const auto& entry) { return entry.event() == event; });
  }

  std::string events() {
    std::string line;
    for (const std::string& json : logged_entries(world, [](const auto&) { return true; })) {
      line.append(line.empty() ? "" : " ").append(store::LogEntry{.json = json}.event());
    }
    return line;
  }

  bool is_all_stored() { return world.core().machine().alarm_log().latest(1).empty(); }
};

TEST_CASE("each notice is logged exactly once, wherever the daemon dies") {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    LogRig rig;
    rig.start();
    Lines expected;
    for (int round = 0; round < 16; ++round) {
      rig.send(round % 2 == 0 ? "9" : "1");
      expected.emplace_back(round % 2 == 0 ? "raised" : "cleared");
      rig.world.disk().intercept = [&](Disk::Operation /*operation*/, const std::string& path) {
        const bool dies = path.find("history") != std::string::npos && random() % 25 == 0;
        return dies ? Disk::Verdict::kDie : Disk::Verdict::kProceed;
      };
      rig.world.run_for(static_cast<Duration>(random() % 80) * kSecond);
      rig.world.disk().intercept = nullptr;
      if (const std::uint64_t fate = random() % 4; fate == 0 || !rig.world.running()) {
        rig.world.cut_power();
        rig.start();
      } else if (fate == 1) {
        rig.world.kill();
        rig.start();
      } else if (fate == 2) {
        rig.restart();
      }
    }
    rig.world.run_for(2 * kMinute);
    REQUIRE(rig.is_all_stored());
    store::Database file(rig.world.disk(), "/state/history.db", store::Database::Mode::kRead);
    Lines stored;
    store::LogTable(file).read(store::LogTable::Order::kOldestFirst, [&](const auto& entry) {
      if (input::is_notice_or_action(entry)) {
        stored.emplace_back(entry.event());
      }
      return true;
    });
    CHECK(stored == expected);
  }
}

TEST_CASE_FIXTURE(LogRig, "the time between two runs is logged as down, and not as deaf") {
  start();
  world.run_for(kMinute);
  REQUIRE(world.stop());
  world.run_for(kHour);
  start();
  world.run_for(kMinute);
  CHECK(events() == "started down");
  CHECK(entries("down") == Lines{R"({"at":"2026-01-01T01:01:00Z","event":"down",)"
                                 R"("since":"2026-01-01T00:01:00Z","seconds":3600})"});
}

TEST_CASE_FIXTURE(LogRig, "a broker that cannot be heard is one stretch, also across a restart") {
  start();
  world.run_for(kMinute);
  world.broker().set_reachable(false);
  world.run_for(20 * kSecond);  // Too short for `$weir`.
  CHECK(events() == "started deaf");
  world.kill();
  start();
  world.run_for(20 * kSecond);
  world.broker().set_reachable(true);
  world.run_for(kMinute);
  CHECK(events() == "started deaf down listening");
  CHECK(entries("listening").at(0).find(R"("since":"2026-01-01T00:01:00Z")") != std::string::npos);
}

TEST_CASE_FIXTURE(LogRig, "a short break and a frozen process are logged too") {
  start();
  world.broker().set_reachable(false);
  world.run_for(kSecond);
  world.broker().set_reachable(true);
  world.run_for(kMinute);
  world.stall(kMinute);
  send("1");
  CHECK(events() == "started deaf listening deaf listening");
  CHECK(entries("listening").at(1).find(R"("reason":"stalled")") != std::string::npos);
}

TEST_CASE_FIXTURE(LogRig, "a step of the clock is logged once, unless it is small") {
  start();
  for (const Duration step : {kSecond, 5 * kHour}) {
    world.step_wall(step);
    send("1", 2);
  }
  world.kill();
  start();
  CHECK(entries("clock_stepped") == Lines{R"({"at":"2026-01-01T05:00:01Z","event":"clock_stepped",)"
                                          R"("from":"2026-01-01T00:00:01Z"})"});
}

TEST_CASE_FIXTURE(LogRig, "a reload is logged with the limit that it changed") {
  start();
  world.reload(counting("", "7"));
  world.settle();
  REQUIRE(events() == "started reloaded edited");
  const std::string edit = entries("edited").at(0);
  CHECK(edit.find(R"("old":"warning when value > 5)") != std::string::npos);
  CHECK(edit.find(R"("new":"warning when value > 7)") != std::string::npos);
}

TEST_CASE_FIXTURE(LogRig, "entries wait with the state while the file cannot be written") {
  start();
  world.disk().intercept = [](Disk::Operation operation, const std::string& path) {
    const bool fails =
        operation == Disk::Operation::kWrite && path.find("history") != std::string::npos;
    return fails ? Disk::Verdict::kFail : Disk::Verdict::kProceed;
  };
  send("9");
  world.run_for(kMinute);
  CHECK(!status().alarm_log.problem.empty());
  restart();
  world.disk().intercept = nullptr;
  world.run_for(kMinute);
  CHECK(status().alarm_log.problem.empty());
  CHECK(is_all_stored());
  CHECK(events() == "started raised down");
}

TEST_CASE_FIXTURE(LogRig, "a log that fails raises $weir once, and then has that alarm too") {
  start();
  world.disk().intercept = [](Disk::Operation operation, const std::string& path) {
    const bool fails =
        operation == Disk::Operation::kWrite && path.find("history") != std::string::npos;
    return fails ? Disk::Verdict::kFail : Disk::Verdict::kProceed;
  };
  send("1");
  world.run_for(10 * kMinute);
  world.disk().intercept = nullptr;
  world.run_for(10 * kMinute);
  CHECK(is_all_stored());
  REQUIRE(events() == "started raised cleared");
  CHECK(entries("raised").at(0).find(R"("alert":"$weir")") != std::string::npos);
  CHECK(entries("raised").at(0).find("alarm_log_failing") != std::string::npos);
}

TEST_CASE("beyond its limit the log drops its oldest entries, and counts them") {
  input::AlarmLog log;
  const std::string text(2000, 'x');
  const std::vector<Member> fields(50, {"message", Value::text(text)});
  constexpr std::size_t kAdded = 350;
  for (std::size_t number = 0; number < kAdded; ++number) {
    log.add({static_cast<Time>(number), "raised", fields}, number, false);
  }
  const input::AlarmLog::Batch batch = log.oldest(1, false);
  CHECK(batch.dropped > 0);
  CHECK(batch.dropped + log.count_ready(kAdded, false) == kAdded);
  CHECK(batch.entries.at(0).time == static_cast<Time>(batch.dropped));

  store::Rows rows;
  log.save(true, rows);
  input::AlarmLog restored;
  REQUIRE(restored.restore(rows));
  CHECK(restored.oldest(1, false).dropped == batch.dropped);
}

TEST_CASE("an entry that a takeover may undo is not ready, and goes when the state is replaced") {
  input::AlarmLog log;
  log.add({0, "raised"}, 5, false);
  log.add({0, "raised"}, 5, false);
  log.add({0, "cleared"}, 6, false);
  CHECK(log.count_ready(10, true) == 0);
  log.confirm(6);
  log.drop_unconfirmed();
  const input::AlarmLog::Batch batch = log.oldest(10, true);
  REQUIRE(batch.entries.size() == 2);
  CHECK(batch.entries[0].id != batch.entries[1].id);
  CHECK(log.count_ready(10, false) == 2);
}

}  // namespace
}  // namespace weir::test
