#include "durability/snapshot_policy.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

namespace weir::durability {
namespace {

// Feeds a policy inputs of 100 bytes, and takes each snapshot when it is due.
struct PolicyDriver {
  explicit PolicyDriver(const plan::State& settings, Duration restore_time = 0)
      : policy(settings, restore_time, now) {}

  MissedLimits missed() const { return policy.missed(now); }

  void step(Duration duration, std::uint64_t inputs) {
    now += duration;
    tail += inputs;
    written += inputs * bytes_per_input;
    if (inputs > 0) {
      policy.applied(now, static_cast<Duration>(inputs) * input_time, {inputs * bytes_per_input});
    }
    longest_tail = std::max(longest_tail, tail);
    if (policy.due() <= now) {
      take_snapshot();
    }
  }

  void take_snapshot() {
    policy.began(now);
    policy.finished(now, cost);
    written += cost.bytes;
    tail = 0;
    ++snapshots;
  }

  void run(Duration duration, std::uint64_t inputs_a_second, Duration step_size = kSecond) {
    for (const Time end = now + duration; now < end;) {
      step(step_size, inputs_a_second * step_size / kSecond);
    }
  }

  Time now = 1000 * kDay;
  SnapshotPolicy policy;
  Duration input_time = 10;
  std::uint64_t bytes_per_input = 100;
  SnapshotCost cost = {.pause = kMillisecond, .commit = 10 * kMillisecond, .bytes = plan::kMiB};
  std::uint64_t tail = 0;
  std::uint64_t longest_tail = 0;
  std::uint64_t written = 0;
  int snapshots = 0;
};

TEST_CASE("no snapshot is due without input, or while one is under way") {
  SnapshotPolicy policy({}, 0, 0);
  CHECK(policy.due() == kNever);
  policy.applied(kSecond, 1, {100});
  CHECK(policy.due() == kHour);
  policy.began(2 * kSecond);
  policy.applied(3 * kSecond, 1, {100});
  CHECK(policy.due() == kNever);
  policy.finished(4 * kSecond, {});
  CHECK(policy.due() == kHour + (2 * kSecond));
}

TEST_CASE("the tail stays just short of recover_within at any input and replay rate") {
  for (const std::uint64_t rate : {200, 5000}) {
    for (const Duration input_time : {10, 40}) {
      PolicyDriver driver({}, kSecond / 2);
      driver.input_time = input_time;
      driver.run(kHour, rate);
      const auto replay = static_cast<Duration>(driver.longest_tail) * input_time;
      CHECK(replay < 1500 * kMillisecond);
      CHECK(replay > 1000 * kMillisecond);
    }
  }
}

TEST_CASE("the interval follows a replay rate that changes") {
  PolicyDriver driver({});
  driver.run(10 * kMinute, 1000);
  driver.input_time = 100;
  driver.run(kMinute, 1000);
  driver.longest_tail = 0;
  driver.run(10 * kMinute, 1000);
  CHECK(driver.longest_tail * 100 < 2 * kSecond);
}

TEST_CASE("a slow commit makes the snapshot begin earlier") {
  PolicyDriver driver({});
  driver.cost.commit = 10 * kSecond;
  driver.run(kMinute, 10'000);
  driver.longest_tail = 0;
  driver.run(kMinute, 10'000);
  CHECK((driver.longest_tail + 100'000) * 10 < 2 * kSecond);
}

TEST_CASE("a fixed interval is kept, also after a reload") {
  PolicyDriver driver({.snapshot_every = 10 * kMinute});
  driver.run(kHour, 400);
  CHECK(driver.snapshots == 6);
  driver.policy.configure({.snapshot_every = kMinute});
  driver.run(kHour, 400);
  CHECK(driver.snapshots == 66);
}

TEST_CASE("without a journal there is no tail to replay, and a snapshot every five minutes") {
  PolicyDriver driver({.journal = 0});
  driver.bytes_per_input = 0;
  driver.run(kHour - kSecond, 5000);
  CHECK(driver.snapshots == 11);
  CHECK(driver.missed() == MissedLimits{});
}

TEST_CASE("the budget wins over recover_within and over a fixed interval") {
  plan::State settings{.write_budget = 200 * plan::kMiB};
  SUBCASE("auto") {}
  SUBCASE("fixed") { settings.snapshot_every = kMinute; }
  PolicyDriver driver(settings);
  driver.input_time = 5000;
  std::mt19937 random(7);
  std::vector<std::uint64_t> by_hour = {0};
  bool reported = false;
  for (int hour = 0; hour < 96; ++hour) {
    const std::uint64_t rate = 1 + (random() % 12);
    for (int minute = 0; minute < 60; ++minute) {
      driver.run(kMinute, rate, kMinute);
      reported = reported || driver.missed().recover_within;
    }
    CHECK_FALSE(driver.missed().write_budget);
    by_hour.push_back(driver.written);
  }
  for (std::size_t hour = 24; hour < by_hour.size(); ++hour) {
    CHECK(by_hour[hour] - by_hour[hour - 24] <= 200 * plan::kMiB);
  }
  CHECK(driver.written > 600 * plan::kMiB);
  CHECK(reported);
}

TEST_CASE("the journal wins over the budget, and the miss is reported until it has passed") {
  PolicyDriver driver({.journal = plan::kMiB, .write_budget = 10 * plan::kMiB});
  driver.run(kHour, 100);
  CHECK(driver.longest_tail * 100 < plan::kMiB);
  CHECK(driver.missed().write_budget);
  driver.run(2 * kHour, 0, kHour);
  CHECK_FALSE(driver.missed().write_budget);
}

TEST_CASE("the journal's overhead counts against the budget") {
  SnapshotPolicy policy({.write_budget = 24 * plan::kMiB}, 0, 0);
  policy.applied(kSecond, 1, {.records = 100, .overhead = 12 * plan::kMiB});
  CHECK(policy.due() >= 12 * kHour);
}

TEST_CASE("a budget is reported within the hour if it will be missed, and else never") {
  // A day of this input journals 82.4 MiB, which forces 2.6 snapshots of 10 MiB: 108.1 MiB in all.
  for (const std::uint64_t mebibytes : {50, 106, 110, 500}) {
    CAPTURE(mebibytes);
    PolicyDriver driver({.journal = 64 * plan::kMiB, .write_budget = mebibytes * plan::kMiB});
    driver.cost.bytes = 10 * plan::kMiB;
    driver.take_snapshot();
    for (int hour = 0; hour < 72; ++hour) {
      driver.run(kHour, 10, kMinute);
      CHECK(driver.missed().write_budget == (mebibytes < 108));
    }
  }
}

TEST_CASE("snapshots that are asked for can miss the budget too") {
  PolicyDriver driver({.journal = 0, .write_budget = 100 * plan::kMiB});
  driver.bytes_per_input = 0;
  for (int minute = 0; minute < 10; ++minute) {
    CHECK(driver.missed().write_budget == (minute > 5));
    driver.run(kMinute, 1, kMinute);
    driver.take_snapshot();
  }
}

TEST_CASE("quiet days save up no more than three hours of the budget") {
  PolicyDriver driver({.write_budget = 270 * plan::kMiB, .snapshot_every = kSecond});
  driver.take_snapshot();
  driver.run(10 * kDay, 0, kDay);
  driver.run(kHour, 1);
  // The first, the 30 that were saved up, and the 9 that the hour leaves beside its journal.
  CHECK(driver.snapshots == 40);
}

TEST_CASE("a recover_within that cannot be met is reported, and does not stall the engine") {
  PolicyDriver driver({.recover_within = kMillisecond}, 5 * kSecond);
  driver.cost.pause = kSecond;
  driver.run(10 * kMinute, 1000);
  CHECK(driver.snapshots == 30);
  CHECK(driver.missed().recover_within);
}

TEST_CASE("a failed snapshot leaves its tail, and is tried again after a wait") {
  SnapshotPolicy policy({}, 0, 0);
  policy.applied(kMinute, 10 * kSecond, {50 * plan::kMiB});
  CHECK(policy.due() <= kMinute);
  policy.began(kMinute);
  policy.failed(kMinute + (6 * kSecond));
  CHECK(policy.missed(kMinute).recover_within);
  CHECK(policy.due() == kMinute + (6 * kSecond));
}

}  // namespace
}  // namespace weir::durability
