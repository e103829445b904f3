// Decides when the next snapshot is due.
//
// A snapshot costs a pause and wears the flash, and all that it buys is a shorter replay after a
// crash, so it is taken as late as the settings allow. A replay takes about as long as the engine
// took over the same inputs. So a snapshot is wanted when that time nears what `recover_within`
// leaves after restoring, or else after an hour. `snapshot_every` replaces this with a fixed
// interval. A wanted snapshot then waits until `write_budget` has earned its bytes, unless the
// journal is half full.
//
// The budget earns a 27th of itself each hour. It saves up three hours for a burst, or the cost of
// one snapshot if that is more, so 24 hours spend no more than the whole. It is reported as missed
// when the writes that cannot wait take more than a 24th of it within an hour.
//
// It reads no clock, and all times are monotonic.
#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "durability/status.h"
#include "plan/settings.h"
#include "store/journal.h"

namespace weir::durability {

struct SnapshotCost {
  Duration pause = 0;       // How long the engine stood still to serialise its keys.
  Duration commit = 0;      // From the end of the pause until the snapshot was durable.
  std::uint64_t bytes = 0;  // What really went to the disk, with the database's overhead.
};

class SnapshotPolicy {
 public:
  // `restore_time` is what this run's recovery took before it replayed anything.
  SnapshotPolicy(const plan::State& settings, Duration restore_time, Time now);

  // After a reload. Keeps what was measured.
  void configure(const plan::State& settings) { settings_ = settings; }

  // The engine has applied inputs whose replay would take `replay_time`, which must be above 0, and
  // the journal has `written` this much more.
  void applied(Time now, Duration replay_time, store::Journal::Wear written);

  // A snapshot has begun, whether it was due or not. `finished` or `failed` must follow.
  void began(Time now);
  void finished(Time now, const SnapshotCost& cost);
  void failed(Time retry_at);

  // When to begin the next snapshot if no more input comes, which may be in the past. It is kNever
  // while one is under way or there is nothing to save.
  Time due() const;
  MissedLimits missed(Time now) const;

 private:
  // Inputs that no durable snapshot covers.
  struct Tail {
    Duration replay_time = 0;
    std::uint64_t bytes = 0;
  };

  // Adds up amounts in consecutive periods.
  class RecentSum {
   public:
    RecentSum(Duration period, Time now) : period_(period), began_(now) {}
    void add(Time now, double amount);
    // The larger of the present period's sum and that of the one before.
    double peak(Time now) const;

   private:
    Duration period_;
    Time began_;
    double present_ = 0;
    double before_ = 0;
  };

  void spend(Time now, std::uint64_t bytes);
  Duration restore_time() const;
  Time wanted() const;
  Time affordable() const;

  plan::State settings_;
  Duration restore_time_;
  Time last_began_;
  Time retry_at_;
  SnapshotCost last_cost_;
  Tail tail_;                   // Since the last snapshot began.
  std::optional<Tail> saving_;  // What the snapshot under way covers.
  bool is_early_ = false;       // That snapshot began before it was due.
  double balance_ = 0;          // The bytes that the budget has earned, less those written.
  Time balance_at_;
  RecentSum load_;           // The replay time of a second's input.
  RecentSum forced_writes_;  // An hour's bytes that could not wait for the budget.
};

}  // namespace weir::durability
