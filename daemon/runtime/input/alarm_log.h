// The entries of the alarm log that are not yet in the history file.
//
// They are state, like the outbox: snapshots hold them, and replaying the journal adds the later
// ones again. An entry's id is a hash of its content, so the file can pass over one that it already
// has, and nothing needs to note which were stored. A standby makes the same entries from the same
// inputs, and stores them in its own file.
//
// Any thread may call it.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "base/mutex.h"
#include "engine/sink.h"
#include "store/log_table.h"
#include "store/rows.h"
#include "store/segment.h"

namespace weir::input {

// The events that `weir alerts --history` lists when it is given no time: what was announced of an
// alarm, and what operators did about it.
bool is_notice_or_action(const store::LogEntry& entry);

class AlarmLog {
 public:
  // Beyond this the oldest entries are dropped, and the file gets one that says how many.
  static constexpr std::size_t kMostBytes = std::size_t{32} << 20;
  // A list in an entry is cut after this many items.
  static constexpr std::size_t kLongestList = 200;

  struct Batch {
    std::vector<store::LogEntry> entries;
    std::uint64_t end = 0;         // The number after that of its last entry.
    store::Position position = 0;  // Of the last input that it tells of.
    std::uint64_t dropped = 0;
  };

  static store::LogEntry entry_of(const engine::LogEvent& event);

  // `position` is that of the input at hand. What a replay drops may well be stored already.
  void add(const engine::LogEvent& event, store::Position position, bool is_replay);
  // Whether entries have become ready since the last call.
  bool take_news() {
    return has_news_.load(std::memory_order_relaxed) && has_news_.exchange(false);
  }

  // In a pair, an input may yet be undone by a takeover until the standby has it. These say that
  // those before `position` are past that, and drop the entries of all others.
  void confirm(store::Position position);
  void drop_unconfirmed();

  // Both stop at `most`.
  std::size_t count_ready(std::size_t most, bool only_confirmed) const;
  Batch oldest(std::size_t most, bool only_confirmed) const;
  void mark_stored(const Batch& batch);
  // The last of them, oldest first.
  std::vector<store::LogEntry> latest(std::size_t most) const;

  void save(bool full, store::Rows& rows);
  // Adds entries that are stored here to a snapshot for another node, which may lack them.
  static void pass_on(std::span<const store::LogEntry> stored, store::Rows& rows);
  // The next save must be a full one. False if a row was damaged; the others stand.
  bool restore(const store::Rows& rows);

 private:
  struct Waiting {
    store::LogEntry entry;
    store::Position after = 0;  // The position after that of its input; 0 if that is not known.
  };
  using Entries = std::map<std::uint64_t, Waiting>;

  // Says how many it dropped to make room.
  std::uint64_t append(Waiting waiting) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Entries::iterator erase(Entries::iterator entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::atomic<bool> has_news_ = false;
  mutable Mutex mutex_;
  Entries entries_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t next_number_ ABSL_GUARDED_BY(mutex_) = 0;
  std::size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::uint64_t dropped_ ABSL_GUARDED_BY(mutex_) = 0;
  store::Position confirmed_ ABSL_GUARDED_BY(mutex_) = 0;
  std::uint64_t saved_end_ ABSL_GUARDED_BY(mutex_) = 0;
  std::vector<std::uint64_t> saved_but_gone_ ABSL_GUARDED_BY(mutex_);
  // One input can give the same event twice, and each needs an id of its own.
  store::Position position_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::flat_hash_set<std::uint64_t> ids_at_position_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weir::input
