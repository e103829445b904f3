#include "input/seen_ids.h"

#include <doctest/doctest.h>

#include <map>
#include <random>
#include <string>

namespace weir::input {
namespace {

using IdRows = std::map<std::string, std::string>;

// Saves into `saved`, and gives what is restored from that.
SeenIds after_restart(SeenIds& ids, bool full, IdRows& saved) {
  store::Rows changes;
  ids.save(full, changes);
  if (full) {
    saved.clear();
  }
  changes.for_each([&](const store::Row& row) {
    if (row.bytes) {
      saved[std::string(row.name)] = *row.bytes;
    } else {
      saved.erase(std::string(row.name));
    }
  });
  SeenIds restored;
  for (const auto& [name, bytes] : saved) {
    REQUIRE(restored.restore({store::Section::kRedelivery, name, bytes}));
  }
  return restored;
}

TEST_CASE("an id counts once in a day, wherever the restarts fall") {
  std::mt19937 random(1);
  SeenIds ids;
  IdRows saved;
  std::map<std::uint64_t, Time> taken;
  Time now = 0;
  for (int step = 0; step < 6000; ++step) {
    now += static_cast<Duration>(random() % 3) * kMinute;
    const std::uint64_t id = random() % 1500;
    const bool is_new = !taken.contains(id) || now - taken[id] >= kDay;
    taken[id] = is_new ? now : taken[id];
    REQUIRE(ids.admit(id, now) == is_new);
    if (random() % 100 == 0) {
      SeenIds restored = after_restart(ids, random() % 4 == 0, saved);
      if (random() % 2 == 0) {
        ids = std::move(restored);
      }
    }
  }
  CHECK(saved.size() <= 6);
  CHECK(ids.evicted() == 0);
}

TEST_CASE("at the limit the oldest ids make room, and are counted") {
  SeenIds ids;
  constexpr std::uint64_t kMost = SeenIds::kMostBlocks * SeenIds::kIdsInBlock;
  for (std::uint64_t id = 0; id <= kMost; ++id) {
    ids.admit(id, 0);
  }
  CHECK(ids.evicted() == SeenIds::kIdsInBlock);
  CHECK_FALSE(ids.admit(SeenIds::kIdsInBlock, 0));
  CHECK(ids.admit(0, 0));
}

}  // namespace
}  // namespace weir::input
