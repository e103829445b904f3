// Moves the alarm log's entries from the machine to the history file. It is for the store's worker,
// and keeps the file open only while it writes, so an idle log costs no thread and no cache.
//
// The entries are safe in the journal meanwhile, and Weir's own readers see them there, so they can
// wait to share a commit: each one rewrites a few pages of flash, however little it adds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/mutex.h"
#include "durability/durable_machine.h"
#include "store/history_writer.h"

namespace weir::durability {

struct AlarmLogStatus {
  std::string problem;              // Why entries cannot be written; empty if they can.
  std::uint64_t removed_early = 0;  // To make room, since the start.
  bool is_full = false;             // Some of those went within the last day.
};

class AlarmLogWriter {
 public:
  static constexpr Duration kLinger = 5 * kSecond;
  static constexpr Duration kBetweenCommits = kMinute;  // Unless a whole batch waits.
  static constexpr Duration kRetryAfter = 10 * kSecond;
  static constexpr std::size_t kBatchEntries = 512;

  AlarmLogWriter(host::Host& host, DurableMachine& state);

  // Returns how long the worker may sleep, unless the log has news.
  Duration step();
  // Once no worker steps any more. What it cannot write within a second stays for the snapshot.
  void flush();

  // Any thread.
  AlarmLogStatus status() const;

 private:
  bool write(input::AlarmLog::Batch batch);
  void note_outcome(const Result<std::uint64_t>& written);

  host::Host& host_;
  input::AlarmLog& log_;
  DiskWorker& disk_worker_;
  const bool is_paired_;
  store::HistoryWriter file_;
  Time due_ = kNever;  // kNever while nothing waits.
  Time earliest_commit_ = kFirstTime;
  int failures_ = 0;

  mutable Mutex mutex_;
  std::string problem_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t removed_early_ ABSL_GUARDED_BY(mutex_) = 0;
  Time full_until_ ABSL_GUARDED_BY(mutex_) = kFirstTime;
};

}  // namespace weir::durability
