#include "input/backlog.h"

#include <doctest/doctest.h>

#include <deque>
#include <random>
#include <string>

#include "disk/disk.h"
#include "plan/plan.h"

namespace weir::test {
namespace {

struct BacklogRig {
  static constexpr std::uint64_t kJournal = 64 * plan::kKiB;

  BacklogRig() { backlog.set_limit(kJournal / 2); }

  void add(const std::string& body, bool unacknowledged = false) {
    const store::Journal::Appended appended = journal.append({}, body);
    backlog.add({{appended.position, {}, body}, appended.written, unacknowledged});
  }

  Disk disk;
  store::Journal journal{disk, "/state", kJournal, 0, 0};
  input::Backlog backlog{disk, "/state", journal};
};

TEST_CASE("a backlog gives back what a plain queue would, whatever the journal does meanwhile") {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    BacklogRig rig;
    std::deque<std::string> queue;
    std::uint64_t bytes = 0;
    for (int round = 0; round < 60; ++round) {
      rig.disk.health = random() % 5 == 0 ? Disk::Health::kFull : Disk::Health::kWell;
      rig.journal.resume();
      for (auto count = random() % 80; count > 0; --count) {
        queue.push_back(std::to_string(random()) + std::string(random() % 300, 'x'));
        bytes += store::kRecordOverhead + queue.back().size();
        rig.add(queue.back());
      }
      rig.journal.trim(store::kNoPosition, true);
      for (auto count = random() % 80; count > 0 && !queue.empty(); --count) {
        const std::optional<store::JournalRecord> record = rig.backlog.next();
        REQUIRE(record);
        REQUIRE(record->body == queue.front());
        bytes -= store::kRecordOverhead + queue.front().size();
        queue.pop_front();
      }
      rig.backlog.release();
      REQUIRE(rig.backlog.bytes() == bytes);
      REQUIRE(rig.backlog.empty() == queue.empty());
    }

    rig.disk.health = Disk::Health::kWell;
    REQUIRE(rig.backlog.save_unjournalled());
    store::JournalReader reader(rig.disk, "/state");
    reader.seek(rig.journal.next() - queue.size());
    for (const std::string& body : queue) {
      REQUIRE(reader.next().value_or(store::JournalRecord()).body == body);
    }
  }
}

TEST_CASE_FIXTURE(BacklogRig, "light inputs are given alone only while nothing else is near them") {
  const auto add_light = [&](const std::string& body) {
    const store::Position position = journal.append({}, body).position;
    return backlog.add({.record = {position, {}, body}, .journalled = true, .is_light = true});
  };
  CHECK(add_light("a"));
  CHECK(backlog.next(true)->body == "a");
  CHECK(!backlog.next(true));
  CHECK(backlog.empty());

  CHECK(add_light("b"));
  add("reload");
  add_light("c");
  CHECK(!backlog.next(true));
  CHECK(!backlog.empty());
  for (const std::string body : {"b", "reload", "c"}) {
    CHECK(backlog.next()->body == body);
  }
  CHECK(add_light("d"));
  CHECK(backlog.next(true)->body == "d");
}

TEST_CASE_FIXTURE(BacklogRig, "a backlog slows its senders before it stops them") {
  const std::string kibibyte(plan::kKiB - store::kRecordOverhead, 'x');
  const auto flow_after = [&](int count) {
    for (; count > 0; --count) {
      add(kibibyte);
    }
    return backlog.flow();
  };
  CHECK(flow_after(24) == mqtt::Flow::kOpen);
  CHECK(flow_after(1) == mqtt::Flow::kAnswersOnly);
  CHECK(flow_after(7) == mqtt::Flow::kStopped);
  for (int count = 0; count < 8; ++count) {
    backlog.next();
  }
  backlog.release();
  CHECK(backlog.flow() == mqtt::Flow::kOpen);
}

TEST_CASE_FIXTURE(BacklogRig, "without a journal, the limit is memory, and half of it for QoS 0") {
  journal.set_limit(0);
  const std::string mebibyte(plan::kMiB - store::kRecordOverhead, 'x');
  int taken = 0;
  for (; backlog.has_room_for_unacknowledged(); ++taken) {
    add(mebibyte, true);
  }
  CHECK(taken == 8);
  for (; backlog.flow() != mqtt::Flow::kStopped; ++taken) {
    add(mebibyte);
  }
  CHECK(taken == 16);
  while (backlog.next()) {
  }
  CHECK(backlog.has_room_for_unacknowledged());
}

TEST_CASE_FIXTURE(BacklogRig, "a backlog waits for a file that cannot be read, until told not to") {
  for (int count = 0; count < 100; ++count) {
    add(std::string(200, 'x'));
  }
  const std::vector<store::Segment> segments = *store::list_segments(disk, "/state");
  disk.erase(store::segment_path("/state", segments[2].first));
  store::Position given = 0;
  for (; backlog.next(); ++given) {
  }
  CHECK(given == segments[2].first);
  CHECK(backlog.is_unreadable());
  CHECK(!backlog.next());
  CHECK(backlog.skip_unreadable() == segments[3].first - segments[2].first);
  CHECK(backlog.next()->position == segments[3].first);
  while (backlog.next()) {
  }
  CHECK(backlog.bytes() == 0);
}

TEST_CASE_FIXTURE(BacklogRig, "a backlog reads what a recovery left waiting in the archive") {
  const std::string body(200, 'x');
  input::InputSpan span;
  for (int count = 0; count < 100; ++count) {
    span.add({journal.append({}, body).position, {}, body});
  }
  REQUIRE(*journal.archive_one(span.end));
  backlog.add(span);
  store::Position given = 0;
  while (backlog.next()) {
    ++given;
  }
  CHECK(given == span.end);
}

}  // namespace
}  // namespace weir::test
