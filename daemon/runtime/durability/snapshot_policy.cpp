#include "durability/snapshot_policy.h"

#include <algorithm>
#include <utility>

#include "base/check.h"

namespace weir::durability {
namespace {

// The rest of the time is a margin, because a recovery runs on cold caches.
constexpr double kRecoveryShare = 0.75;
// However tight `recover_within` is, the engine works this many times longer than it pauses.
constexpr Duration kWorkPerPause = 20;
constexpr Duration kShortestInterval = 100 * kMillisecond;
constexpr Duration kIntervalWithoutJournal = 5 * kMinute;
constexpr Duration kBudgetSavedFor = 3 * kHour;
constexpr Duration kBudgetEarnedIn = kDay + kBudgetSavedFor;

constexpr double real(auto number) { return static_cast<double>(number); }

}  // namespace

void SnapshotPolicy::RecentSum::add(Time now, double amount) {
  if (const Duration periods = (now - began_) / period_; periods > 0) {
    before_ = periods == 1 ? present_ : 0;
    present_ = 0;
    began_ += periods * period_;
  }
  present_ += amount;
}

double SnapshotPolicy::RecentSum::peak(Time now) const {
  RecentSum sum = *this;
  sum.add(now, 0);
  return std::max(sum.present_, sum.before_);
}

SnapshotPolicy::SnapshotPolicy(const plan::State& settings, Duration restore_time, Time now)
    : settings_(settings),
      restore_time_(restore_time),
      last_began_(now),
      retry_at_(now),
      balance_at_(now),
      load_(kSecond, now),
      forced_writes_(kHour, now) {}

void SnapshotPolicy::applied(Time now, Duration replay_time, store::Journal::Wear written) {
  tail_.replay_time += replay_time;
  tail_.bytes += written.records;
  load_.add(now, real(replay_time));
  spend(now, written.records + written.overhead);
  // Each half of the journal forces a snapshot, so a record carries its share of one.
  const double snapshots =
      settings_.journal > 0 ? 2 * real(written.records) / real(settings_.journal) : 0;
  forced_writes_.add(
      now, real(written.records + written.overhead) + (snapshots * real(last_cost_.bytes)));
}

void SnapshotPolicy::began(Time now) {
  check(!saving_, "one snapshot at a time");
  // The first snapshot of a run is always early, but it says nothing about the hours to come.
  is_early_ = now < due() && last_cost_.bytes > 0;
  saving_ = std::exchange(tail_, {});
  last_began_ = now;
}

void SnapshotPolicy::finished(Time now, const SnapshotCost& cost) {
  check(saving_.has_value(), "a snapshot begins before it finishes");
  saving_.reset();
  spend(now, cost.bytes);
  last_cost_ = cost;
  if (is_early_) {
    forced_writes_.add(now, real(cost.bytes));
  }
}

void SnapshotPolicy::failed(Time retry_at) {
  check(saving_.has_value(), "a snapshot begins before it fails");
  tail_.replay_time += saving_->replay_time;
  tail_.bytes += saving_->bytes;
  saving_.reset();
  retry_at_ = retry_at;
}

Time SnapshotPolicy::due() const {
  if (saving_ || tail_.replay_time == 0) {
    return kNever;
  }
  const bool is_half_full = settings_.journal > 0 && tail_.bytes >= settings_.journal / 2;
  return is_half_full ? retry_at_ : std::max({wanted(), affordable(), retry_at_});
}

MissedLimits SnapshotPolicy::missed(Time now) const {
  const Duration replay =
      settings_.journal > 0 ? tail_.replay_time + saving_.value_or(Tail{}).replay_time : 0;
  return {.write_budget = settings_.write_budget &&
                          24 * forced_writes_.peak(now) > real(*settings_.write_budget),
          .recover_within = restore_time() + replay > settings_.recover_within};
}

// A debt is limited to one budget, so that a long overrun does not hold snapshots back as long
// again.
void SnapshotPolicy::spend(Time now, std::uint64_t bytes) {
  const double budget = real(settings_.write_budget.value_or(0));
  const double earned = budget * real(now - std::exchange(balance_at_, now)) / kBudgetEarnedIn;
  const double most_saved =
      std::max(budget * kBudgetSavedFor / kBudgetEarnedIn, real(last_cost_.bytes));
  balance_ = std::max(std::min(balance_ + earned, most_saved) - real(bytes), -budget);
}

// The state may have grown since the start, and reading keys back is slower than serialising them.
Duration SnapshotPolicy::restore_time() const {
  return std::max(restore_time_, 2 * last_cost_.pause);
}

Time SnapshotPolicy::wanted() const {
  if (settings_.snapshot_every || settings_.journal == 0) {
    return last_began_ + settings_.snapshot_every.value_or(kIntervalWithoutJournal);
  }
  // When restoring alone takes too long no snapshot helps, so the replay keeps a tenth of the time.
  const Duration room =
      std::max(settings_.recover_within - restore_time(), settings_.recover_within / 10);
  // Input goes on arriving until the snapshot is durable.
  const double arriving =
      load_.peak(balance_at_) * to_seconds(last_cost_.pause + last_cost_.commit);
  const bool is_long = real(tail_.replay_time) + arriving >= kRecoveryShare * real(room);
  return last_began_ +
         (is_long ? std::max(kShortestInterval, last_cost_.pause * kWorkPerPause) : kHour);
}

// The next snapshot is expected to cost as much as the last.
Time SnapshotPolicy::affordable() const {
  if (!settings_.write_budget) {
    return kFirstTime;
  }
  const double budgets =
      (real(last_cost_.bytes) - balance_) / std::max(real(*settings_.write_budget), 1.0);
  return balance_at_ +
         static_cast<Duration>(std::clamp(budgets * kBudgetEarnedIn, 0.0, real(kLongestDuration)));
}

}  // namespace weir::durability
