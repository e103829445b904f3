#include "simulation/allowance.h"

namespace weir::test {
namespace {

// What `snapshot_every: auto` means without a journal.
constexpr Duration kUsualSnapshotGap = 5 * kMinute;

}  // namespace

void Allowance::announced(std::size_t number) {
  if (settings_.journalled() && !faulty_since_) {
    announced_.insert(number);
  }
}

void Allowance::disk_fails(Duration now) {
  had_disk_fault_ = true;
  faulty_since_ = faulty_since_.value_or(now);
  healing_since_.reset();
}

void Allowance::disk_works(Duration now) { healing_since_ = healing_since_.value_or(now); }

void Allowance::started(Duration now) {
  // A failing disk cannot vouch for the last run.
  notices_repeat_ = notices_repeat_ || faulty_since_;
  if (healing_since_) {
    healing_since_ = now;
  }
}

void Allowance::lived(Duration now) {
  if (healing_since_ && now > *healing_since_ + kTimeToHeal) {
    faulty_since_.reset();
  }
}

std::optional<Duration> Allowance::unsafe_since(Duration now, bool power_cut) const {
  const Duration last_sound = faulty_since_.value_or(now);
  if (!settings_.journalled()) {
    return last_sound -
           (settings_.snapshot_every > 0 ? settings_.snapshot_every : kUsualSnapshotGap);
  }
  if (faulty_since_ || (power_cut && settings_.sync > 0)) {
    return last_sound - settings_.sync;
  }
  return std::nullopt;
}

void Allowance::crashed(Duration now, bool power_cut) {
  const std::optional<Duration> since = unsafe_since(now, power_cut);
  notices_repeat_ = notices_repeat_ || since || power_cut;
  for (const Taken& each : unsaved_) {
    if (since && each.at >= *since) {
      at_risk_.insert(each.number);
    }
  }
}

}  // namespace weir::test
