#include "store/snapshots.h"

#include <doctest/doctest.h>

#include <map>
#include <random>
#include <string>
#include <vector>

#include "disk/disk.h"
#include "store/folder.h"
#include "store/sqlite.h"
#include "support/mosquitto.h"

namespace weir::store {
namespace {

using test::Disk;
using Table = std::map<std::string, std::string>;

constexpr const char* kDatabase = "/s/state.db";

Table table_of(const Snapshot& snapshot) {
  Table table;
  snapshot.rows.for_each(
      [&](const Row& row) { REQUIRE(table.emplace(row.name, *row.bytes).second); });
  return table;
}

// Makes snapshots of a table that changes at random, and remembers the table at each.
class History {
 public:
  explicit History(std::uint64_t seed) : random_(seed) {}

  Snapshot next(bool full) {
    Snapshot changes{.position = states_.size(), .full = false};
    for (int count = 0; count < 30; ++count) {
      const std::string name = "key" + std::to_string(random_() % 40);
      if (random_() % 4 == 0) {
        table_.erase(name);
        changes.rows.add({Section::kEngine, name, std::nullopt});
      } else {
        table_[name] = std::string(random_() % 6000, static_cast<char>(random_()));
        changes.rows.add({Section::kEngine, name, table_[name]});
      }
    }
    states_.push_back(table_);
    if (!full) {
      return changes;
    }
    Snapshot whole{.position = changes.position};
    for (const auto& [name, bytes] : table_) {
      whole.rows.add({Section::kEngine, name, bytes});
    }
    return whole;
  }

  bool matches(const Snapshot& loaded) const {
    return table_of(loaded) == states_.at(static_cast<std::size_t>(loaded.position));
  }

 private:
  std::mt19937_64 random_;
  Table table_;
  std::vector<Table> states_;
};

TEST_CASE("a long list of rows reads back whole, and those of other sections stay in place") {
  Snapshot snapshot;
  Table table;
  for (int number = 0; number < 3000; ++number) {
    const auto row = table.emplace(std::to_string(number), std::string(1000, 'x')).first;
    row->second += row->first;
    snapshot.rows.add(
        {number == 2000 ? Section::kOutbox : Section::kEngine, row->first, row->second});
  }
  std::string_view borrowed;
  snapshot.rows.for_each(
      [&](const Row& row) { borrowed = row.section == Section::kOutbox ? *row.bytes : borrowed; });
  Disk disk;
  REQUIRE(SnapshotWriter(disk, "/s").commit(snapshot));
  CHECK(table_of(*load_snapshot(disk, "/s", Access::kOwner)->snapshot) == table);
  CHECK(borrowed == table["2000"]);
}

TEST_CASE("a chain of snapshots loads as the table it describes, and old chains go") {
  Disk disk;
  SnapshotWriter writer(disk, "/s");
  History history(1);
  CHECK_FALSE(load_snapshot(disk, "/s", Access::kOwner)->snapshot);
  for (Position position = 0; position < 40; ++position) {
    REQUIRE(writer.commit(history.next(position % 4 == 0)));
    const auto loaded = load_snapshot(disk, "/s", Access::kOwner);
    CHECK(loaded->damage.empty());
    CHECK(loaded->snapshot->position == position);
    CHECK(history.matches(*loaded->snapshot));
  }
  CHECK(disk.contents()[kDatabase].size() < 1'000'000);
}

TEST_CASE("a power cut anywhere in a commit leaves that snapshot or the one before") {
  bool finished = false;
  for (int fatal = 0; !finished; fatal += 1 + (fatal / 20)) {
    Disk disk(fatal);
    SnapshotWriter writer(disk, "/s");
    History history(2);
    REQUIRE(writer.commit(history.next(true)));
    REQUIRE(writer.commit(history.next(true)));
    int operations = 0;
    disk.intercept = [&](Disk::Operation, const std::string&) {
      return operations++ == fatal ? Disk::Verdict::kDie : Disk::Verdict::kProceed;
    };
    finished = static_cast<bool>(writer.commit(history.next(true)));
    disk.intercept = nullptr;
    disk.revive();
    disk.cut_power();

    const auto before = disk.contents();
    const auto visited = load_snapshot(disk, "/s", Access::kVisitor);
    CHECK((visited->snapshot ? history.matches(*visited->snapshot) : !visited->damage.empty()));
    CHECK((disk.contents() == before));
    const auto loaded = load_snapshot(disk, "/s", Access::kOwner);
    CHECK(loaded->damage == "");
    REQUIRE(loaded->snapshot);
    CHECK(loaded->snapshot->position >= (finished ? 2 : 1));
    CHECK(history.matches(*loaded->snapshot));
  }
}

TEST_CASE("damage anywhere gives an earlier state or none, never a wrong one") {
  Disk disk;
  SnapshotWriter writer(disk, "/s");
  History history(3);
  for (int count = 0; count < 4; ++count) {
    REQUIRE(writer.commit(history.next(count % 2 == 0)));
  }
  const std::string sound = disk.contents()[kDatabase];
  int fell_back = 0;
  for (std::size_t at = 0; at + 40 < sound.size(); at += 4093) {
    disk.put(kDatabase, std::string(sound).replace(at, 40, 40, '\xa5'));
    const auto loaded = load_snapshot(disk, "/s", Access::kOwner);
    CHECK((!loaded->snapshot || history.matches(*loaded->snapshot)));
    if (!loaded->snapshot || loaded->snapshot->position < 3) {
      CHECK_FALSE(loaded->damage.empty());
      fell_back += loaded->snapshot ? 1 : 0;
    }
  }
  CHECK(fell_back > 10);

  disk.put(kDatabase, sound.substr(0, sound.size() - (2 * kPageSize)));
  const auto shortened = load_snapshot(disk, "/s", Access::kOwner);
  CHECK_FALSE(shortened->damage.empty());
  CHECK((shortened->snapshot && history.matches(*shortened->snapshot)));
}

TEST_CASE("a damaged database is set aside under a new name each time") {
  Disk disk;
  SnapshotWriter writer(disk, "/s");
  History history(4);
  for (const std::string number : {"1", "2"}) {
    const std::string rubbish(5000, number[0]);
    disk.put(kDatabase, rubbish);
    CHECK_FALSE(writer.commit(history.next(true)));
    REQUIRE(writer.damaged());
    CHECK(*writer.set_aside() == "/s/state.db.damaged-" + number);
    CHECK(disk.contents()["/s/state.db.damaged-" + number] == rubbish);
    CHECK(writer.commit(history.next(true)));
  }
}

TEST_CASE("the replacement of a damaged database holds the state before it takes its place") {
  Disk disk;
  SnapshotWriter writer(disk, "/s");
  History history(6);
  disk.put(kDatabase, std::string(5000, 'x'));
  writer.mark_damaged();
  REQUIRE(writer.commit(history.next(true)));
  SUBCASE("and takes changes afterwards") {
    REQUIRE(writer.set_aside());
    CHECK(writer.commit(history.next(false)));
  }
  SUBCASE("and is found after a crash between the two renames") { disk.erase(kDatabase); }
  const auto loaded = load_snapshot(disk, "/s", Access::kOwner);
  CHECK((loaded && loaded->snapshot && history.matches(*loaded->snapshot)));
}

TEST_CASE("changes are refused without the snapshot they build on") {
  Disk disk;
  SnapshotWriter writer(disk, "/s");
  History history(5);
  REQUIRE(writer.commit(history.next(true)));
  disk.erase(kDatabase);
  CHECK_FALSE(writer.commit(history.next(false)));
  CHECK(writer.commit(history.next(true)));
}

TEST_CASE("scattered changes cost little more than their size, and the count is true") {
  Disk disk;
  SnapshotWriter writer(disk, "/s");
  const std::string bytes(500, 'x');
  for (const int stride : {1, 1, 1, 50}) {
    Snapshot snapshot{.full = stride == 1};
    for (int key = 0; key < 10'000; key += stride) {
      snapshot.rows.add({Section::kEngine, std::to_string(key), bytes});
    }
    const std::uint64_t before = disk.bytes_flushed();
    const std::uint64_t counted = *writer.commit(snapshot);
    const std::uint64_t real = disk.bytes_flushed() - before;
    CHECK(real < snapshot.rows.size() * (snapshot.full ? 11 : 17) / 10);
    CHECK(static_cast<double>(counted) == doctest::Approx(static_cast<double>(real)).epsilon(0.1));
  }
}

TEST_CASE("a newer format is refused, and nothing is touched") {
  Disk disk;
  SUBCASE("in the folder") { disk.put("/s/identity", "format 99\nid 00000000000000aa\n"); }
  SUBCASE("in the database") {
    REQUIRE(SnapshotWriter(disk, "/s").commit({}));
    Database(disk, kDatabase, Database::Mode::kWrite).execute("PRAGMA user_version = 99");
  }
  const auto before = disk.contents();
  const auto folder = Folder::open(disk, "/s", 1);
  const Error error = folder ? load_snapshot(disk, "/s", Access::kOwner).error() : folder.error();
  CHECK(error.message.find("newer version") != std::string::npos);
  CHECK((disk.contents() == before));
}

TEST_CASE("on real files, a folder keeps its id and its snapshot, and has one holder") {
  const test::Workspace files;
  const std::string path = files.path("odd %41?#/state");
  History history(6);
  {
    auto folder = Folder::open(real_files(), path, 7);
    REQUIRE(folder);
    CHECK(folder->save_identity());
    CHECK(Folder::open(real_files(), path, 8).error().message.find("in use") != std::string::npos);
    CHECK(SnapshotWriter(real_files(), path).commit(history.next(true)));
    CHECK(folder->write("note", "a longer one"));
    CHECK(folder->write("note", "short"));
    CHECK(folder->read("note") == "short");
    CHECK(folder->erase("note"));
    CHECK_FALSE(folder->read("note"));
  }
  CHECK(Folder::open(real_files(), path, 9)->id() == 7);
  CHECK(history.matches(*load_snapshot(real_files(), path, Access::kVisitor)->snapshot));
  CHECK_FALSE(Folder::open(real_files(), path + "/identity/below", 1));
}

}  // namespace
}  // namespace weir::store
