#include "durability/snapshot_scheduler.h"

#include <algorithm>
#include <utility>

namespace weir::durability {
namespace {

// Recovery reads the whole chain, so a new one begins once it is this much larger than its state.
constexpr std::uint64_t kChainFactor = 2;
constexpr std::uint64_t kChainSlack = 256 * plan::kKiB;

// Without a journal, a crash could forget an alert whose notice is out, and leave it retained for
// ever. So a notice or a command brings the next snapshot forward to this long after the last.
constexpr Duration kNoticeSnapshotGap = 5 * kSecond;

// Microseconds for each input. A replay makes a system call that the live engine does not.
constexpr Duration kReplayOverhead = 3;

}  // namespace

SnapshotScheduler::SnapshotScheduler(host::Host& host, input::Machine& machine,
                                     const store::Journal& journal, DiskWorker& disk_worker,
                                     const plan::State& settings, Duration restore_time)
    : host_(host),
      machine_(machine),
      journal_(journal),
      disk_worker_(disk_worker),
      settings_(settings),
      policy_(settings, restore_time, host.monotonic()),
      last_began_(host.monotonic()) {}

void SnapshotScheduler::configure(const plan::State& settings) {
  settings_ = settings;
  policy_.configure(settings);
}

void SnapshotScheduler::applied(std::uint64_t inputs, Duration took) {
  const store::Journal::Wear before = std::exchange(wear_, journal_.wear());
  policy_.applied(host_.monotonic(), took + (static_cast<Duration>(inputs) * kReplayOverhead),
                  {wear_.records - before.records, wear_.overhead - before.overhead});
}

void SnapshotScheduler::request(Done done) {
  requested_ = true;
  if (done) {
    waiting_.push_back(std::move(done));
  }
}

void SnapshotScheduler::collect() {
  if (under_way_) {
    if (const std::optional<Result<std::uint64_t>> written = disk_worker_.collect()) {
      finish(*written);
    }
  }
}

Duration SnapshotScheduler::step() {
  collect();
  if (due() <= host_.monotonic()) {
    begin();
  }
  return host::wait_until(due(), host_.monotonic());
}

Time SnapshotScheduler::due() const {
  if (under_way_) {
    return kNever;
  }
  if (requested_) {
    return last_began_;
  }
  Time due = policy_.due();
  if (disk_worker_.wants_snapshot()) {
    due = std::min(due, last_began_ + DiskWorker::kRetryAfter);
  }
  if (settings_.journal == 0 && urgent_changes() != urgent_saved_ && !missed().write_budget) {
    due = std::min(due, last_began_ + kNoticeSnapshotGap);
  }
  return due;
}

std::uint64_t SnapshotScheduler::urgent_changes() const {
  return machine_.counts().notices + machine_.counts().commands_done;
}

bool SnapshotScheduler::should_be_full() {
  const std::uint64_t state_bytes = keys_bytes_ + machine_.outbox().total().bytes;
  return failing_ || machine_.needs_full_save() ||
         chain_bytes_ > (kChainFactor * state_bytes) + kChainSlack;
}

void SnapshotScheduler::begin() {
  requested_ = false;
  last_began_ = host_.monotonic();
  urgent_saved_ = urgent_changes();
  policy_.began(last_began_);
  const std::uint64_t outbox_bytes = machine_.outbox().total().bytes;
  store::Snapshot snapshot = machine_.save(should_be_full());
  if (snapshot.full) {
    chain_bytes_ = 0;
    keys_bytes_ = snapshot.rows.size() - std::min(snapshot.rows.size(), outbox_bytes);
  }
  chain_bytes_ += snapshot.rows.size();
  under_way_ = UnderWay{last_began_, host_.monotonic() - last_began_, std::exchange(waiting_, {})};
  disk_worker_.hand_over(std::move(snapshot));
}

void SnapshotScheduler::finish(const Result<std::uint64_t>& written) {
  const UnderWay ended = *std::exchange(under_way_, std::nullopt);
  const Time now = host_.monotonic();
  for (const Done& done : ended.waiting) {
    done(written);
  }
  failing_ = !written;
  if (failing_) {
    policy_.failed(now + DiskWorker::kRetryAfter);
    return;
  }
  policy_.finished(now, {ended.pause, now - ended.began - ended.pause, *written});
  last_saved_ = ended.began;
  snapshot_bytes_ += *written;
  ++snapshots_;
}

}  // namespace weir::durability
