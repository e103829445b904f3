// The outputs that have not been confirmed yet, in a queue for each sink, under one limit.
//
// The outbox is durable through others: snapshots hold its rows, replaying the journal adds the
// later outputs again, and journalled marks take out those that were delivered.
//
// Any thread may call it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "store/output.h"
#include "store/rows.h"
#include "store/sink_queue.h"

namespace weir::store {

class Outbox {
 public:
  using Counts = OutputCounts;

  struct Backlog {
    Counts counts;
    OutputLoss loss;
  };

  void set_gate(SendGate gate);
  // Beyond the limit the largest queue gives way, so a sink that is stuck harms no other.
  void set_limit(std::uint64_t bytes);
  // In the order of their tickets.
  void add(const Output& output);
  void apply(std::string_view sink, const DeliveryMark& mark);
  // A delivery loop works on its queue directly, and holds the mutex meanwhile.
  Mutex& mutex() ABSL_LOCK_RETURNED(mutex_) { return mutex_; }
  SinkQueue& queue_of(std::string_view sink) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  void save(bool full, Rows& rows);
  // No output may be under way. Keeps the limit and the gate.
  void clear();
  // Into an empty outbox. False if a row was damaged; the others stand.
  bool restore(const Rows& rows);

  // Shows at most `limit` of a sink's results, oldest first, and as many of its notices. Says
  // whether that was all. `visit` may not call the outbox.
  bool peek(std::string_view sink, std::size_t limit,
            const std::function<void(const Output&)>& visit) const;

  Counts counts(std::string_view sink) const;
  Counts total() const;
  std::map<std::string, Backlog, std::less<>> by_sink() const;
  // Of the sinks that have lost anything since the last call.
  std::map<std::string, OutputLoss> take_new_losses();

 private:
  void enforce_limit() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable Mutex mutex_;
  SinkQueue::Shared shared_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, SinkQueue, std::less<>> queues_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t limit_ ABSL_GUARDED_BY(mutex_) = std::numeric_limits<std::uint64_t>::max();
};

// Such as "3 results and 1 notice, made from 2026-01-05T10:00:00Z to 2026-01-05T10:02:00Z".
std::string describe(const OutputLoss& loss);

}  // namespace weir::store
