// Takes snapshots on the engine's thread when the policy or a fault calls for one, and hands them
// to the disk worker.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "durability/disk_worker.h"
#include "durability/snapshot_policy.h"
#include "host/host.h"
#include "input/machine.h"

namespace weir::durability {

class SnapshotScheduler {
 public:
  // Gets the bytes that a snapshot wrote, or why it failed.
  using Done = std::function<void(const Result<std::uint64_t>& written)>;

  SnapshotScheduler(host::Host& host, input::Machine& machine, const store::Journal& journal,
                    DiskWorker& disk_worker, const plan::State& settings, Duration restore_time);

  void configure(const plan::State& settings);
  // The machine has applied this many inputs since the last call.
  void applied(std::uint64_t inputs, Duration took);
  // Asks for a snapshot at once, whatever the budget says.
  void request(Done done = nullptr);

  // Learns how the last snapshot ended, if it has.
  void collect();
  // Collects, and takes the next snapshot if it is due. Returns how long it may sleep.
  Duration step();

  // The monotonic time of the next snapshot, or kNever.
  Time due() const;
  bool busy() const { return under_way_.has_value(); }
  bool failing() const { return failing_; }
  std::optional<Duration> snapshot_age() const {
    return last_saved_ ? std::optional(host_.monotonic() - *last_saved_) : std::nullopt;
  }
  std::uint64_t snapshots() const { return snapshots_; }
  // By the journal and snapshots together.
  std::uint64_t bytes_written() const { return wear_.records + wear_.overhead + snapshot_bytes_; }
  MissedLimits missed() const { return policy_.missed(host_.monotonic()); }

 private:
  struct UnderWay {
    Time began = 0;
    Duration pause = 0;
    std::vector<Done> waiting;
  };

  std::uint64_t urgent_changes() const;
  bool should_be_full();
  void begin();
  void finish(const Result<std::uint64_t>& written);

  host::Host& host_;
  input::Machine& machine_;
  const store::Journal& journal_;
  DiskWorker& disk_worker_;
  plan::State settings_;
  SnapshotPolicy policy_;

  std::optional<UnderWay> under_way_;
  bool requested_ = true;
  std::vector<Done> waiting_;  // For the next snapshot.
  bool failing_ = false;
  Time last_began_;
  std::optional<Time> last_saved_;
  std::uint64_t urgent_saved_ = 0;

  std::uint64_t chain_bytes_ = 0;  // The last full snapshot and those since.
  std::uint64_t keys_bytes_ = 0;   // That full snapshot, less its outbox.

  store::Journal::Wear wear_;
  std::uint64_t snapshot_bytes_ = 0;
  std::uint64_t snapshots_ = 0;
};

}  // namespace weir::durability
