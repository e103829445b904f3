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
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "base/time.h"
#include "store/archive.h"
#include "store/files.h"
#include "store/segment.h"

namespace weir::store {

class Journal {
 public:
  struct Appended {
    Position position = 0;
    // The disk worker has work: the record began a segment, or failed, or needs a sync that the
    // worker does not know of.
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
  // The first position of the newest segment, or kNoPosition.
  Position newest_segment() const;
  // For the disk worker: the steady time of the oldest record that needs a sync. If there is one,
  // the worker must ask again unbidden. If there is none, the next record wakes it.
  std::optional<Time> watch_unsynced();

  // Removes the oldest segments, of those that lie wholly before `before`, until the journal fits
  // its limit or, with `all`, until none is left. One thread at a time.
  void trim(Position before, bool all = false);
  // Archives the oldest segment that is due, of those that lie wholly before `before`. Says whether
  // there was one. A failure loses nothing, and is no fault.
  Result<bool> archive_one(Position before);
  // Keeps a full snapshot as a checkpoint, if enough input has come since the last.
  Status offer_checkpoint(const Snapshot& snapshot);
  // Removes the oldest segment, if it is archived.
  void give_up_oldest();
  // No `trim` removes the inputs from here on, which have yet to be applied.
  void pin(Position first) { pinned_.store(first, std::memory_order_relaxed); }

  Condition condition() const;
  Wear wear() const;

 private:
  Status adopt_earlier_run() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Status remove_beyond_start() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Status cut_torn_tail(Segment& segment) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Status write(const JournalRecord& record) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Status begin_segment(Position first) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void fail(const Error& error) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::uint64_t segment_limit() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::uint64_t occupied() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<Segment> expendable(Position before, bool all) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::optional<std::size_t> archivable(Position before) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool wants_checkpoint(const Snapshot& snapshot) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Removes that segment, which is the oldest, and the checkpoints that nothing follows any more.
  bool remove_oldest(Position first) ABSL_EXCLUSIVE_LOCKS_REQUIRED(trim_mutex_);
  // Both copies, since a crash may have left two.
  Status remove_segment(Position first);

  FileSystem& files_;
  const std::string state_folder_;
  const Position covered_at_start_;
  Position next_at_start_
      ABSL_GUARDED_BY(mutex_);  // Segments from here on are left over from an earlier run.
  std::atomic<Position> pinned_ = kNoPosition;

  // These two guard no data. Each admits one `sync`, or one change to the older files, at a time.
  // Those release `mutex_` while the disk works.
  Mutex trim_mutex_ ABSL_ACQUIRED_BEFORE(sync_mutex_);
  Mutex sync_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  mutable Mutex mutex_;
  std::uint64_t limit_ ABSL_GUARDED_BY(mutex_);
  Position next_ ABSL_GUARDED_BY(mutex_);
  Position durable_until_ ABSL_GUARDED_BY(mutex_);
  Position whole_from_ ABSL_GUARDED_BY(mutex_) = 0;
  std::string fault_ ABSL_GUARDED_BY(mutex_);
  bool adopted_ ABSL_GUARDED_BY(mutex_) = false;
  std::deque<Segment> segments_ ABSL_GUARDED_BY(mutex_);
  std::deque<Checkpoint> checkpoints_ ABSL_GUARDED_BY(mutex_);
  // After a `restart`, the next snapshot may still be one of the state before it.
  bool doubts_snapshot_ ABSL_GUARDED_BY(mutex_) = false;
  std::shared_ptr<File> open_
      ABSL_GUARDED_BY(mutex_);  // The last of `segments_`, while it takes records.
  std::string buffer_ ABSL_GUARDED_BY(mutex_);

  std::vector<std::shared_ptr<File>> unsynced_ ABSL_GUARDED_BY(mutex_);
  std::optional<Time> unsynced_since_ ABSL_GUARDED_BY(mutex_);
  bool folder_unsynced_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_watched_ ABSL_GUARDED_BY(mutex_) = false;
  Wear wear_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weir::store
