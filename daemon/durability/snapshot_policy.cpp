#include "durability/snapshot_policy.h"

#include <algorithm>
#include <limits>

#include "base/check.h"

namespace weir::durability {
namespace {

// Recovery runs on cold caches, and a burst may come while a snapshot is being committed.
constexpr double kRecoveryShare = 0.75;
// The rest of the journal takes what arrives until the snapshot is durable.
constexpr double kJournalShare = 0.5;
// Snapshots are spaced to spend the first share of the budget, which leaves room for a day that is
// busier than the last. They stop at the second, as the journal cannot.
constexpr double kPlannedBudgetShare = 0.88;
constexpr double kHighestBudgetShare = 0.93;
// However tight `recover_within` is, the engine works this many times longer than it pauses.
constexpr Duration kWorkPerPause = 20;

constexpr Duration kShortestInterval = 100 * kMillisecond;
constexpr Duration kLongestInterval = kHour;
constexpr Duration kIntervalWithoutJournal = 5 * kMinute;
constexpr Duration kRetryAfter = 5 * kSecond;

constexpr double kUnmeasuredReplayTime = 20;  // Microseconds an input, as on a slow gateway.
constexpr double kReplayMemory = 0.05;        // The weight left to earlier tails by each new one.
constexpr Duration kRateMemory = kSecond;     // About how long the input rate is averaged over.
constexpr double kCostMemory = 0.75;          // The weight left to earlier snapshots by each one.
constexpr std::size_t kLedgerHours = 25;      // A whole day, and the hour that has begun.

constexpr double real(auto number) { return static_cast<double>(number); }

}  // namespace

void SnapshotPolicy::FadingRatio::add(double amount, double weight) {
  amount_ += amount;
  weight_ += weight;
}

void SnapshotPolicy::FadingRatio::fade(double keep) {
  amount_ *= keep;
  weight_ *= keep;
}

SnapshotPolicy::SnapshotPolicy(const plan::State& settings, Time now)
    : settings_(settings),
      now_(now),
      last_began_(now),
      last_input_(now),
      retry_at_(now),
      ledger_start_(now),
      ledger_(1) {}

void SnapshotPolicy::replayed(std::uint64_t inputs, Duration took) {
  replay_time_.add(real(took), real(inputs));
}

void SnapshotPolicy::journalled(Time now, std::uint64_t inputs, std::uint64_t journal_bytes) {
  tail_.inputs += inputs;
  tail_.bytes += journal_bytes;
  const Duration passed = std::max<Duration>(now - last_input_, 0);
  last_input_ += passed;
  input_rate_.fade(kRateMemory / real(kRateMemory + passed));
  input_rate_.add(real(inputs), real(passed));
  account(now, {.inputs = real(inputs), .journal_bytes = real(journal_bytes)});
}

void SnapshotPolicy::wrote(Time now, std::uint64_t bytes) {
  account(now, {.journal_bytes = real(bytes)});
}

void SnapshotPolicy::began(Time now) {
  check(!saving_, "one snapshot at a time");
  saving_ = tail_;
  tail_ = {};
  last_began_ = now;
  replay_time_.fade(kReplayMemory);
}

void SnapshotPolicy::finished(Time now, const SnapshotCost& cost) {
  check(saving_.has_value(), "a snapshot begins before it finishes");
  saving_.reset();
  last_cost_ = cost;
  snapshot_bytes_.fade(kCostMemory);
  snapshot_bytes_.add(real(cost.bytes), 1);
  account(now, {.snapshot_bytes = real(cost.bytes)});
}

void SnapshotPolicy::failed(Time now) {
  check(saving_.has_value(), "a snapshot begins before it fails");
  tail_.inputs += saving_->inputs;
  tail_.bytes += saving_->bytes;
  saving_.reset();
  retry_at_ = now + kRetryAfter;
}

Time SnapshotPolicy::due() const {
  if (saving_ || tail_.inputs == 0) {
    return kNever;
  }
  if (settings_.journal > 0 && real(tail_.bytes) >= kJournalShare * real(settings_.journal)) {
    return retry_at_;
  }
  return std::max({wanted(), affordable(), retry_at_});
}

Duration SnapshotPolicy::expected_recovery() const {
  const auto inputs = settings_.journal > 0 ? tail_.inputs + saving_.value_or(Tail{}).inputs : 0;
  const double replay = std::min(real(inputs) * replay_time_per_input(), real(kLongestDuration));
  return restore_time() + static_cast<Duration>(replay);
}

MissedLimits SnapshotPolicy::missed() const {
  const double written = ledger_total_.journal_bytes + ledger_total_.snapshot_bytes;
  const double days = real(std::max(now_ - ledger_start_, kDay)) / kDay;
  return {.write_budget = settings_.write_budget && written > real(*settings_.write_budget) * days,
          .recover_within = expected_recovery() > settings_.recover_within};
}

void SnapshotPolicy::account(Time now, const Usage& usage) {
  const auto add = [](Usage& sum, const Usage& part, double sign) {
    sum.inputs += sign * part.inputs;
    sum.journal_bytes += sign * part.journal_bytes;
    sum.snapshot_bytes += sign * part.snapshot_bytes;
  };
  now_ = std::max(now_, now);
  while (now_ >= ledger_start_ + (std::ssize(ledger_) * kHour)) {
    ledger_.emplace_back();
    if (ledger_.size() > kLedgerHours) {
      add(ledger_total_, ledger_.front(), -1);
      ledger_.pop_front();
      ledger_start_ += kHour;
    }
  }
  add(ledger_.back(), usage, 1);
  add(ledger_total_, usage, 1);
}

// The state may have grown since the start, and reading keys back is slower than serialising them.
Duration SnapshotPolicy::restore_time() const {
  return std::max(restore_time_, 2 * last_cost_.pause);
}

double SnapshotPolicy::replay_time_per_input() const {
  return std::max(replay_time_.value_or(kUnmeasuredReplayTime), 0.001);
}

// When restoring alone takes too long no snapshot helps, so the tail keeps a share of the time.
double SnapshotPolicy::inputs_recoverable_in_time() const {
  const double limit = real(settings_.recover_within);
  return kRecoveryShare * std::max(limit - real(restore_time()), limit / 10) /
         replay_time_per_input();
}

// Spreads the snapshots that the budget can pay for evenly over the input, not over time, which
// makes the longest tail as short as it can be.
double SnapshotPolicy::inputs_between_affordable_snapshots() const {
  if (!settings_.write_budget) {
    return 0;
  }
  const double earned = real(*settings_.write_budget) * real(now_ - ledger_start_) / kDay;
  const double spare = (kPlannedBudgetShare * earned) - ledger_total_.journal_bytes;
  return spare > 0 ? ledger_total_.inputs * snapshot_bytes_.value_or(0) / spare
                   : std::numeric_limits<double>::infinity();
}

Time SnapshotPolicy::wanted() const {
  if (settings_.snapshot_every) {
    return last_began_ + *settings_.snapshot_every;
  }
  if (settings_.journal == 0) {
    return last_began_ + kIntervalWithoutJournal;
  }
  // Input goes on arriving until the snapshot is durable.
  const double arriving = input_rate_.value_or(0) * real(last_cost_.pause + last_cost_.commit);
  if (real(tail_.inputs) + arriving >= inputs_recoverable_in_time() &&
      real(tail_.inputs) >= inputs_between_affordable_snapshots()) {
    return last_began_ + std::max(kShortestInterval, last_cost_.pause * kWorkPerPause);
  }
  return last_began_ + kLongestInterval;
}

// The budget is earned evenly from the start of the ledger, so restarts cannot multiply it.
Time SnapshotPolicy::affordable() const {
  if (!settings_.write_budget) {
    return ledger_start_;
  }
  const double needed =
      ledger_total_.journal_bytes + ledger_total_.snapshot_bytes + snapshot_bytes_.value_or(0);
  const double days = needed / std::max(kHighestBudgetShare * real(*settings_.write_budget), 1.0);
  return ledger_start_ + static_cast<Duration>(std::min(days * kDay, real(kLongestDuration)));
}

}  // namespace weir::durability
