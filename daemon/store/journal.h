// The input journal: one checksummed record an input, appended with a plain write.
//
// Every input gets the next position, also when it cannot be written. After a failure the journal
// writes nothing until `resume`, and `whole_from` tells which snapshot would close the gap.
// Any thread may call it, and an append never waits for another thread's sync.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "store/files.h"
#include "store/segment.h"

namespace weir::store {

class Journal {
 public:
  struct Appended {
    Position position = 0;
    // The record is the first since a sync, began a segment, or failed.
    bool wakes_worker = false;
    bool written = false;
  };

  struct Condition {
    std::string fault;                   // Why it is not writing, unless it is just off.
    Position whole_from = 0;             // It holds every input from this position on.
    std::optional<Time> unsynced_since;  // Steady.
    std::uint64_t size = 0;
  };

  // What reached the disk.
  struct Wear {
    std::uint64_t records = 0;
    std::uint64_t overhead = 0;  // Pages that syncs wrote again, and the file system's own.
  };

  // Goes on at `next`, and cuts off whatever a crash left beyond the last whole record. The next
  // sync includes all that an earlier run wrote from `covered` on. A `limit` of 0 turns it off.
  Journal(FileSystem& files, std::string state_folder, std::uint64_t limit, Position covered,
          Position next);

  void set_limit(std::uint64_t limit);

  Appended append(Stamp stamp, std::string_view body);
  // Makes everything appended so far durable, unless `position` is durable now. A failure is a
  // fault.
  void sync(std::optional<Position> position = std::nullopt);
  // Tries writing again.
  void resume();
  // Removes every segment, and goes on at `next`.
  void restart(Position next);
  Position next() const;

  // Removes the oldest segments, of those that lie wholly before `before`, until the journal fits
  // its limit or, with `all`, until none is left. One thread at a time.
  void trim(Position before, bool all = false);
  // No `trim` removes the inputs from here on, which have yet to be applied.
  void pin(Position first) { pinned_.store(first, std::memory_order_relaxed); }

  Condition condition() const;
  Wear wear() const;

 private:
  Status adopt_earlier_run();
  Status cut_torn_tail(Segment& segment);
  Status write(const JournalRecord& record);
  Status begin_segment(Position first);
  void fail(const Error& error);
  std::uint64_t segment_limit() const;
  std::uint64_t occupied() const;
  std::optional<Segment> expendable(Position before, bool all) const;

  FileSystem& files_;
  const std::string state_folder_;
  const Position covered_at_start_;
  Position next_at_start_;  // Segments from here on are leftovers.
  std::atomic<Position> pinned_ = kNoPosition;

  std::mutex trim_mutex_;  // Taken before `mutex_`.
  std::mutex sync_mutex_;  // Taken before `mutex_`.
  mutable std::mutex mutex_;
  std::uint64_t limit_;
  Position next_;
  Position durable_until_;
  Position whole_from_ = 0;
  std::string fault_;
  bool adopted_ = false;
  std::deque<Segment> segments_;
  std::shared_ptr<File> open_;  // The last of `segments_`, while it takes records.
  std::string buffer_;

  std::vector<std::shared_ptr<File>> unsynced_;
  std::optional<Time> unsynced_since_;
  bool folder_unsynced_ = false;
  Wear wear_;
};

}  // namespace weir::store
