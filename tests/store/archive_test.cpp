#include "store/archive.h"

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "disk/disk.h"
#include "store/journal.h"
#include "store/journal_reader.h"

namespace weir::store {
namespace {

constexpr std::uint64_t kArchiveLimit = 256 << 10;
constexpr Position kArchiveInputs = 800;

// The wall clock is stepped back and forth, though never so that times are out of order.
JournalRecord reading_at(Position position, std::string& body) {
  body = "probe/" + std::to_string(position % 7) + std::string(position % 200, 'x');
  const Time steady = static_cast<Time>(position) * kSecond;
  return {position, {steady, steady - kDay + (position % 3 == 0 ? -500 : 500)}, body};
}

void append_readings(Journal& journal, Position from, Position until) {
  std::string body;
  for (Position position = from; position < until; ++position) {
    const JournalRecord record = reading_at(position, body);
    journal.append(record.stamp, record.body);
  }
  journal.sync();
}

int archive_all(Journal& journal, Position before) {
  int count = 0;
  for (Result<bool> done = journal.archive_one(before); done && *done;
       done = journal.archive_one(before)) {
    ++count;
  }
  return count;
}

// The positions that it gives, each of which must have the right record.
std::vector<Position> readings_in(JournalReader& reader) {
  std::vector<Position> positions;
  std::string body;
  bool agree = true;
  while (const std::optional<JournalRecord> record = reader.next()) {
    const JournalRecord expected = reading_at(record->position, body);
    agree = agree && record->body == expected.body &&
            record->stamp.steady == expected.stamp.steady &&
            record->stamp.wall == expected.stamp.wall;
    positions.push_back(record->position);
  }
  CHECK(agree);
  return positions;
}

Snapshot snapshot_at(Position position) {
  Snapshot snapshot{.position = position};
  snapshot.rows.add({Section::kEngine, "name", "bytes"});
  return snapshot;
}

TEST_CASE("archived segments read back like the others, from any position or time") {
  test::Disk disk;
  Journal journal(disk, "/s", kArchiveLimit, 0, 0);
  append_readings(journal, 0, kArchiveInputs);
  const std::uint64_t before = journal.condition().size;
  JournalReader listed_earlier(disk, "/s");
  REQUIRE(archive_all(journal, kArchiveInputs) >= 2);
  CHECK(journal.condition().size < before * 3 / 4);
  CHECK(readings_in(listed_earlier).size() == kArchiveInputs);

  std::string body;
  for (Position from = 0; from < kArchiveInputs; from += 61) {
    JournalReader by_position(disk, "/s");
    by_position.seek(from);
    CHECK(readings_in(by_position).size() == kArchiveInputs - from);
    CHECK_FALSE(by_position.found_loss());
    JournalReader by_time(disk, "/s");
    by_time.seek_time(reading_at(from, body).stamp.wall);
    CHECK(by_time.next()->position == from);
  }
}

TEST_CASE("input that no snapshot covers, or that waits, is not archived") {
  test::Disk disk;
  Journal journal(disk, "/s", kArchiveLimit, 0, 0);
  append_readings(journal, 0, kArchiveInputs);
  CHECK(archive_all(journal, 10) == 0);
  journal.pin(10);
  CHECK(archive_all(journal, kArchiveInputs) == 0);
}

TEST_CASE("a failure or a power cut at any point of archiving loses no input") {
  using Verdict = test::Disk::Verdict;
  for (const Verdict verdict : {Verdict::kFail, Verdict::kDie}) {
    for (int at = 0; at < 14; ++at) {
      test::Disk disk(static_cast<std::uint64_t>(at) + 1);
      {
        Journal journal(disk, "/s", kArchiveLimit, 0, 0);
        append_readings(journal, 0, kArchiveInputs);
        disk.intercept = [&, left = at](test::Disk::Operation, const std::string&) mutable {
          return left-- == 0 ? verdict : Verdict::kProceed;
        };
        archive_all(journal, kArchiveInputs);
        CHECK(journal.condition().fault.empty());
      }
      disk.intercept = nullptr;
      disk.revive();
      disk.cut_power();
      Journal journal(disk, "/s", kArchiveLimit, kArchiveInputs, kArchiveInputs);
      archive_all(journal, kArchiveInputs);
      JournalReader reader(disk, "/s");
      CHECK(readings_in(reader).size() == kArchiveInputs);
      CHECK_FALSE(reader.found_loss());
      journal.trim(kArchiveInputs, true);
      CHECK(disk.contents().empty());
    }
  }
}

TEST_CASE("a damaged file of the archive is reported, and costs no other") {
  test::Disk disk;
  Journal journal(disk, "/s", kArchiveLimit, 0, 0);
  append_readings(journal, 0, kArchiveInputs);
  archive_all(journal, kArchiveInputs);
  REQUIRE(journal.offer_checkpoint(snapshot_at(500)));
  REQUIRE(read_checkpoint(disk, "/s", 500)->rows.chunk_count() == 1);
  REQUIRE(read_checkpoint(disk, "/s", 500)->rows.chunk(0) == snapshot_at(500).rows.chunk(0));
  const Position second = list_journal(disk, "/s")->segments[1].first;

  for (const std::string& path : {archived_segment_path("/s", 0), checkpoint_path("/s", 500)}) {
    std::string bytes = disk.contents().at(path);
    bytes[bytes.size() - 3] ^= 1;
    disk.put(path, bytes);
  }
  JournalReader reader(disk, "/s");
  CHECK(readings_in(reader).size() == kArchiveInputs - second);
  CHECK(reader.found_loss());
  CHECK_FALSE(read_checkpoint(disk, "/s", 500));
}

TEST_CASE("the archive and its checkpoints count towards the limit, and go with a restart") {
  test::Disk disk;
  Journal journal(disk, "/s", kArchiveLimit, 0, 0);
  Position next = 0;
  for (; next < 8000; next += 200) {
    append_readings(journal, next, next + 200);
    REQUIRE(journal.offer_checkpoint(snapshot_at(next + 200)));
    archive_all(journal, next + 200);
    journal.trim(next + 200);
  }
  std::uint64_t on_disk = 0;
  for (const auto& [path, bytes] : disk.contents()) {
    on_disk += whole_pages(bytes.size());
  }
  CHECK(on_disk <= kArchiveLimit);
  const JournalFiles kept = *list_journal(disk, "/s");
  CHECK(kept.segments.front().first > 0);
  CHECK(kept.checkpoints.front().position >= kept.segments.front().first);
  // Without compression it would hold under 2,000.
  CHECK(next - kept.segments.front().first > 3000);

  journal.restart(5);
  append_readings(journal, 5, 6);
  REQUIRE(journal.offer_checkpoint(snapshot_at(next)));
  disk.cut_power();
  CHECK(disk.contents().size() == 1);
}

}  // namespace
}  // namespace weir::store
