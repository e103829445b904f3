#include <doctest/doctest.h>

#include <map>
#include <random>
#include <string>
#include <vector>

#include "base/time_text.h"
#include "disk/disk.h"
#include "store/history_writer.h"
#include "store/retention_clock.h"

namespace weir::test {
namespace {

constexpr Time kNewYear = 1'767'225'600 * kSecond;

std::int64_t count_in(Disk& disk, const std::string& table) {
  store::Database file(disk, "/state/history.db", store::Database::Mode::kRead);
  return file.integer("SELECT count(*) FROM " + table).value_or(-1);
}

TEST_CASE("no row goes before its time, whatever a start's clock shows, and each goes in the end") {
  constexpr Duration kKeep = 30 * kDay;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    Disk disk;
    store::Database file(disk, ":memory:", store::Database::Mode::kWrite);
    Time truth = kNewYear;
    Duration running = 0;
    std::map<Time, Duration> rows;  // The running time at which each was written.
    const auto cutoff_at = [&](Time wall, Duration elapsed) {
      store::RetentionClock clock(file, "tables");
      clock.advance(wall, elapsed, [] { return std::nullopt; });
      const Time cutoff = clock.cutoff(kKeep);
      REQUIRE(cutoff <= truth - kKeep);
      return cutoff;
    };
    for (int run = 0; run < 60; ++run) {
      truth += static_cast<Duration>(random() % 3) * kDay;
      if (run > 0 && random() % 4 == 0) {
        cutoff_at(random() % 2 == 0 ? truth + (40 * kDay) : 0, 0);
      }
      cutoff_at(truth, 0);
      rows[truth] = running;
      const Duration length = static_cast<Duration>(1 + (random() % 72)) * kHour;
      truth += length;
      running += length;
      rows.erase(rows.begin(), rows.lower_bound(cutoff_at(truth, length)));
      CHECK((rows.empty() || running - rows.begin()->second <= kKeep));
    }
  }
}

TEST_CASE("a start with the clock far ahead purges neither a table nor the alarm log") {
  Disk disk;
  REQUIRE(disk.make_folder("/state"));
  const auto writer = [&] {
    return store::HistoryWriter(disk, "/state", {{"daily", 30 * kDay}}, 0);
  };
  const store::HistoryRow row{"daily", "1", "", kNewYear, false, Value::map({})};
  const store::LogEntry entry{1, kNewYear - (390 * kDay), "{}"};
  SUBCASE("in a file that has a clock") { REQUIRE(writer().prune({0, kNewYear})); }
  SUBCASE("in one that has none") {}
  REQUIRE(writer().write({&row, 1}));
  REQUIRE(writer().write_log({&entry, 1}, {0, kNewYear}));

  const auto run = [&](Time start, Duration length) {
    store::HistoryWriter tables = writer();
    store::HistoryWriter log = writer();
    for (const Duration elapsed : {Duration{0}, length}) {
      REQUIRE(tables.prune({elapsed, start + elapsed}));
      REQUIRE(log.write_log({}, {elapsed, start + elapsed}));
    }
    return count_in(disk, "daily") + count_in(disk, "_log");
  };
  CHECK(run(kNewYear + (40 * kDay), kDay) == 2);
  CHECK(run(kNewYear + kDay, 28 * kDay) == 2);
  CHECK(run(kNewYear + (29 * kDay), 2 * kDay) == 1);
  CHECK(run(kNewYear + (31 * kDay), 370 * kDay) == 0);
}

TEST_CASE("the alarm log takes an entry once, and gives up its oldest to stay within its size") {
  constexpr std::int64_t kSize = 1 << 20;
  Disk disk;
  store::Database file(disk, ":memory:", store::Database::Mode::kWrite);
  store::LogTable table(file);
  table.create();
  std::vector<store::LogEntry> batch(100);
  for (std::uint64_t first = 0; first < 10'000; first += batch.size()) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      batch[i] = {first + i, static_cast<Time>(first + i), std::string(200 + i, 'x')};
    }
    table.append(batch);
    table.append(batch);
    table.trim(kFirstTime, kSize);
  }
  std::uint64_t next = 10'000;
  std::vector<std::string> notes;
  table.read(store::LogTable::Order::kNewestFirst, [&](const store::LogEntry& entry) {
    if (entry.event() == "log_full") {
      notes.push_back(entry.json);
      return true;
    }
    if (entry.id != next - 1) {
      return false;
    }
    return --next > 0;
  });
  REQUIRE(!notes.empty());
  CHECK(notes.front().find(R"("until":")" + format_time(static_cast<Time>(next))) !=
        std::string::npos);
  CHECK(file.integer("SELECT count(*) FROM _log") ==
        static_cast<std::int64_t>(10'000 - next + notes.size()));
  CHECK(10'000 - next > kSize / 400);
  CHECK(*file.integer("PRAGMA page_count") * 4096 < kSize + (kSize / 10));
}

TEST_CASE("an entry that an unset clock dated is kept as long as those before it") {
  Disk disk;
  store::Database file(disk, ":memory:", store::Database::Mode::kWrite);
  store::LogTable table(file);
  table.create();
  table.append(std::vector<store::LogEntry>{
      {1, kNewYear, "{}"}, {2, kSecond, "{}"}, {3, kNewYear + kHour, "{}"}});
  table.trim(kNewYear);
  CHECK(file.integer("SELECT count(*) FROM _log") == 3);
  table.trim(kNewYear + kMinute);
  CHECK(file.integer("SELECT group_concat(id) = '3' FROM _log") == 1);
}

}  // namespace
}  // namespace weir::test
