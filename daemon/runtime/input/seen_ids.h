// The ids of the last messages from plugins' inputs, so that one which its sender repeats counts
// once.
//
// They are kept in blocks, in the order of their arrival. Only the newest block grows and only the
// oldest is dropped, so a snapshot of the changes is small however many ids there are.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "base/time.h"
#include "store/rows.h"

namespace weir::input {

class SeenIds {
 public:
  static constexpr Duration kKeptFor = kDay;
  static constexpr std::size_t kIdsInBlock = 250;
  static constexpr std::size_t kMostBlocks = 400;

  // False for a repeat. `now` is steady.
  bool admit(std::uint64_t id, Time now);
  // How many ids have made room before their time was over.
  std::uint64_t evicted() const { return evicted_; }

  void save(bool full, store::Rows& rows);
  // Whether a row of `Section::kRedelivery` is one of these.
  static bool owns(const store::Row& row);
  // False if the row is damaged.
  bool restore(const store::Row& row);

 private:
  struct Entry {
    std::uint64_t id = 0;
    Time seen = 0;
  };

  void drop_oldest_block(Time now);

  std::map<std::uint64_t, std::vector<Entry>> blocks_;  // By number. None is empty.
  absl::flat_hash_map<std::uint64_t, Time> last_seen_;
  std::vector<std::uint64_t> saved_;  // The numbers of the blocks that have rows.
  std::uint64_t first_changed_ = 0;   // No earlier block differs from its row.
  std::uint64_t evicted_ = 0;
};

}  // namespace weir::input
