// Hashes seen lately, each with a number, oldest first. When it is full, or its share of memory is
// taken, the oldest goes. It is
// saved in small pages, so a snapshot writes only those that changed.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "engine/engine.h"
#include "engine/memory_budget.h"
#include "engine/rows.h"

namespace weir::engine {

class RecentTable {
 public:
  // Counts entries from the first ever added, so one is never reused.
  using Position = std::uint64_t;

  static constexpr std::size_t kMostEntries = 262'144;

  RecentTable(RowName rows, MemoryBudget& memory) : rows_(rows), memory_(memory) {}
  RecentTable(const RecentTable&) = delete;
  RecentTable& operator=(const RecentTable&) = delete;
  ~RecentTable() = default;

  std::optional<Position> find(std::uint64_t hash) const;
  bool holds(Position position) const { return position >= first_ && position < end_; }
  std::int64_t value(Position position) const { return entry(position).value; }
  // Gives the old value.
  std::int64_t exchange(Position position, std::int64_t value) {
    Page& page = pages_[page_index(position)];
    std::int64_t& held = page.entries[entry_index(position)].value;
    page.unsaved = page.unsaved || held != value;
    return std::exchange(held, value);
  }

  // `find` gives this entry from now on.
  Position add(std::uint64_t hash, std::int64_t value);
  // Removes the oldest entries while their value is at most `value`.
  void expire(std::int64_t value);
  bool full() const {
    return end_ - first_ == kMostEntries || !memory_.admits_recent((end_ - first_) * kEntryBytes);
  }

  void save(Save what, StateSink& rows);
  // Pages may come in any order.
  bool restore(std::string_view bytes);
  void restored();

 private:
  static constexpr std::size_t kPageEntries = 15;
  static constexpr std::size_t kEntryBytes = 48;  // With its place in the index.

  struct Entry {
    std::uint64_t hash = 0;
    std::int64_t value = 0;
  };
  struct Page {
    std::array<Entry, kPageEntries> entries;
    bool unsaved = false;
  };

  // The low half of a position, which is all that the index holds of an entry.
  enum class Place : std::uint32_t {};
  // Both the hash and the equality of the index.
  struct ByHash {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.

    static std::uint64_t hash_of(std::uint64_t hash) { return hash; }
    std::uint64_t hash_of(Place place) const {
      return table->entry(table->position_of(place)).hash;
    }

    std::size_t operator()(auto entry) const { return absl::Hash<std::uint64_t>()(hash_of(entry)); }
    bool operator()(auto left, auto right) const { return hash_of(left) == hash_of(right); }

    const RecentTable* table;
  };

  Position position_of(Place place) const {
    return first_ + (static_cast<std::uint32_t>(place) - static_cast<std::uint32_t>(first_));
  }
  const Entry& entry(Position position) const {
    return pages_[page_index(position)].entries[entry_index(position)];
  }
  std::size_t page_index(Position position) const {
    return static_cast<std::size_t>((position / kPageEntries) - (first_ / kPageEntries));
  }
  static std::size_t entry_index(Position position) {
    return static_cast<std::size_t>(position % kPageEntries);
  }
  Position append(std::uint64_t hash, std::int64_t value);
  void remove_oldest();

  RowName rows_;
  MemoryBudget& memory_;
  std::deque<Page> pages_;
  absl::flat_hash_set<Place, ByHash, ByHash> positions_{0, ByHash{this}, ByHash{this}};
  Position first_ = 0;
  Position end_ = 0;
  Position stored_first_ = 0;
  Position stored_end_ = 0;
  std::map<Position, std::vector<Entry>> restoring_;  // Each page, by its first position.
};

}  // namespace weir::engine
