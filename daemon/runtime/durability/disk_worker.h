// Does the slow work on the disk, on the store's thread: it syncs, compresses and trims the
// journal, and commits snapshots. A fault does not stop the daemon. It is logged, and the work is
// tried again until it succeeds.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "base/mutex.h"
#include "base/result.h"
#include "durability/intact_marker.h"
#include "durability/recovery.h"
#include "host/host.h"
#include "input/stamp_clock.h"
#include "store/folder.h"
#include "store/journal.h"
#include "store/snapshots.h"

namespace weir::durability {

class DiskWorker {
 public:
  static constexpr Duration kRetryAfter = 5 * kSecond;

  DiskWorker(host::Host& host, const input::StampClock& clock, store::Folder& folder,
             store::Journal& journal, const Recovery& recovery);

  // Returns how long it may sleep.
  Duration step();
  // Call it after the last snapshot. It records in the marker that nothing was lost.
  void mark_stopped();

  // The rest is for any thread.
  void configure(const plan::State& settings);
  // Takes one snapshot at a time to commit. `collect` later gives the bytes that were written.
  void hand_over(store::Snapshot snapshot);
  std::optional<Result<std::uint64_t>> collect();
  // The snapshots so far are of a state that has been replaced.
  void forget_snapshots() { covered_ = 0; }
  // Called before a notice is sent. It makes the input durable, or else removes the intact marker,
  // so that the next recovery knows that input may be missing.
  void secure(store::Position position);

  // Whether the disk works again, and a snapshot is needed to make the state safe on it.
  bool wants_snapshot() const { return wants_snapshot_; }
  // Whether the last snapshot and the journal together hold every input.
  bool journal_is_whole() const;
  // Empty while all is well.
  std::string problem() const;

 private:
  static constexpr store::Position kNoSegment = std::numeric_limits<store::Position>::max();

  Result<std::uint64_t> commit(const store::Snapshot& snapshot);
  void retry();
  void sync_journal(bool is_due);
  // Says whether it has archived a segment.
  bool archive();
  void trim();
  void review();
  IntactMarker marker(std::string boot) const;
  void update_marker();
  void report(const std::string& cause);

  host::Host& host_;
  const input::StampClock& clock_;
  store::Folder& folder_;
  store::Journal& journal_;
  store::SnapshotWriter writer_;
  Time retry_at_;                 // Monotonic.
  Time archive_at_ = kFirstTime;  // Monotonic.
  bool archive_fails_ = false;
  bool has_stepped_ = false;
  bool commit_failed_ = false;
  store::Position attempted_ = 0;  // The position of the last snapshot, saved or not.

  std::atomic<store::Position> synced_segment_ = kNoSegment;  // The latest.
  std::atomic<store::Position> covered_;
  std::atomic<std::uint64_t> journal_limit_ = 0;
  std::atomic<Duration> sync_every_ = 0;
  std::atomic<bool> wants_snapshot_ = false;

  mutable Mutex mutex_;
  std::optional<store::Snapshot> pending_ ABSL_GUARDED_BY(mutex_);
  std::optional<Result<std::uint64_t>> outcome_ ABSL_GUARDED_BY(mutex_);
  std::string problem_ ABSL_GUARDED_BY(mutex_);

  Mutex marker_mutex_;
  // The marker's text, or empty for none. Unknown until this run has written or erased the file.
  std::optional<std::string> marker_text_ ABSL_GUARDED_BY(marker_mutex_);
};

}  // namespace weir::durability
