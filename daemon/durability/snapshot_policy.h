// Decides when the next snapshot is due, from measurements alone: it reads no clock.
//
// A snapshot costs a pause and flash wear, and buys a shorter tail of journal to replay after a
// crash. So it is taken as late as the limits allow. Where they conflict `journal` wins, then
// `write_budget`, then `recover_within` (or a fixed `snapshot_every`).
//
// All times are steady times. One thread calls it.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "base/time.h"
#include "plan/settings.h"

namespace weir::durability {

struct SnapshotCost {
  Duration pause = 0;       // How long the engine stood still to serialise its keys.
  Duration commit = 0;      // From the end of the pause until the snapshot was durable.
  std::uint64_t bytes = 0;  // What really went to the disk, with the database's overhead.
};

// The limits that cannot be kept at present.
struct MissedLimits {
  bool write_budget = false;
  bool recover_within = false;

  bool operator==(const MissedLimits&) const = default;
};

class SnapshotPolicy {
 public:
  SnapshotPolicy(const plan::State& settings, Time now);

  // After a reload. Keeps what was measured.
  void configure(const plan::State& settings) { settings_ = settings; }

  // From now on, times are told by a clock that is this far ahead.
  void shift(Duration by) {
    for (Time* time : {&now_, &last_began_, &last_input_, &retry_at_, &ledger_start_}) {
      *time = shifted(*time, by);
    }
  }

  // What recovery takes before it replays anything: opening the store and restoring the keys.
  void restored(Duration took) { restore_time_ = took; }

  // The engine spent `took` on inputs, live or in recovery. This measures the replay rate.
  void replayed(std::uint64_t inputs, Duration took);

  // The tail grew by these inputs. Call it once a batch, and for a tail found at the start.
  void journalled(Time now, std::uint64_t inputs, std::uint64_t journal_bytes);

  // Real bytes that neither `journalled` nor `finished` tells of, such as partial pages that a sync
  // wrote again. They count against the budget.
  void wrote(Time now, std::uint64_t bytes);

  // A snapshot, due or not, covers the tail so far. `finished` or `failed` follows before the next.
  void began(Time now);
  void finished(Time now, const SnapshotCost& cost);
  void failed(Time now);

  // When to begin the next snapshot if no more input comes; it may lie in the past. kNever while
  // one is under way or there is nothing to save. Cheap enough to ask after every batch.
  Time due() const;

  // How long recovery would take after a crash now.
  Duration expected_recovery() const;

  MissedLimits missed() const;

 private:
  struct Tail {
    std::uint64_t inputs = 0;
    std::uint64_t bytes = 0;
  };

  // What was taken in and written during some span of time.
  struct Usage {
    double inputs = 0;
    double journal_bytes = 0;
    double snapshot_bytes = 0;
  };

  // A weighted average whose earlier samples can be made to count for less.
  class FadingRatio {
   public:
    void add(double amount, double weight);
    void fade(double keep);
    double value_or(double fallback) const { return weight_ > 0 ? amount_ / weight_ : fallback; }

   private:
    double amount_ = 0;
    double weight_ = 0;
  };

  void account(Time now, const Usage& usage);
  Duration restore_time() const;
  double replay_time_per_input() const;
  double inputs_recoverable_in_time() const;
  double inputs_between_affordable_snapshots() const;
  Time wanted() const;
  Time affordable() const;

  plan::State settings_;
  Time now_;
  Time last_began_;
  Time last_input_;
  Time retry_at_;
  Tail tail_;                   // Since the last snapshot began.
  std::optional<Tail> saving_;  // What the snapshot under way covers.

  Duration restore_time_ = 0;
  FadingRatio replay_time_;
  FadingRatio input_rate_;
  FadingRatio snapshot_bytes_;
  SnapshotCost last_cost_;

  Time ledger_start_;
  std::deque<Usage> ledger_;  // One entry an hour from `ledger_start_`, for the last day.
  Usage ledger_total_;
};

}  // namespace weir::durability
