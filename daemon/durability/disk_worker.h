// The store's worker: it syncs and trims the journal, commits snapshots, and sees the disk through
// its faults. No fault stops the daemon; the disk worker says so, and tries again until it heals.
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
  // After the last snapshot: notes that nothing was lost.
  void mark_stopped();

  // The rest is for any thread.
  void configure(const plan::State& settings);
  // One at a time. `collect` later gives the bytes that its commit wrote.
  void hand_over(store::Snapshot snapshot);
  std::optional<Result<std::uint64_t>> collect();
  // The snapshots so far are of a state that has been replaced.
  void forget_snapshots() { covered_ = 0; }
  // Before a notice leaves: makes its input durable, or else leaves word for the next recovery.
  void secure(store::Position position);

  // Whether only a snapshot stands between the disk and its health.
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
  Time retry_at_;  // Monotonic.
  bool has_stepped_ = false;
  bool commit_failed_ = false;
  store::Position attempted_ = 0;  // The position of the last snapshot, saved or not.

  std::atomic<store::Position> synced_segment_ = kNoSegment;  // The latest.
  std::atomic<store::Position> covered_;
  std::atomic<bool> journalling_ = false;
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
