// The leader's end of one stream to one standby. It never sends anything twice: a standby that
// misses a frame asks for a new stream.
//
// Once the standby has caught up, each output waits until the standby has the input that caused it.
// So whatever the world has seen, the standby has too, with the same ids.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "failover/wire.h"
#include "store/snapshots.h"

namespace weir::failover {

class Feed {
 public:
  // A frame that is not full waits this long after the one before, to spare the broker.
  static constexpr Duration kFrameGap = 10 * kMillisecond;
  static constexpr std::size_t kFrameBytes = std::size_t{32} << 10;
  // Sent and not yet acknowledged. Beats queue behind it.
  static constexpr std::uint64_t kWindowBytes = std::uint64_t{256} << 10;
  // Waiting to be sent, beyond the snapshot.
  static constexpr std::uint64_t kBacklogBytes = std::uint64_t{32} << 20;
  // A standby that is restoring a snapshot says nothing meanwhile.
  static constexpr Duration kJoinTimeout = kMinute;

  // Takes a frame's payload, or says that it cannot now.
  using Send = std::function<bool(std::string_view payload)>;

  Feed(std::uint64_t stream, std::uint64_t node, const store::Snapshot& snapshot, Duration timeout,
       Time now);

  void add(const store::JournalRecord& record, Time now);
  void add(const Mark& mark) { append(mark); }
  void hear(const Beat::Follow& follow, Time now);
  // Sends what is due, and returns when to call again.
  Time pump(const Send& send, Time now);
  // Sends all that it can.
  void flush(const Send& send);

  std::uint64_t stream() const { return stream_; }
  std::uint64_t node() const { return node_; }
  // While outputs wait for the standby: the first input that it lacks.
  std::optional<Position> held_from() const;
  bool in_step() const { return holding_since_ && applied_ >= *holding_since_; }
  bool has_all() const { return applied_ == end_; }
  Duration lag(Time now) const { return unapplied_.empty() ? 0 : now - unapplied_.front().added; }
  std::uint64_t lag_inputs() const { return end_ - applied_; }
  // Why to give the standby up; empty while it does well.
  std::string_view trouble(Time now) const;

 private:
  struct Stretch {
    Position end = 0;
    Time added = 0;
  };

  void append(const Entry& entry);
  bool send_frame(const Send& send);

  const std::uint64_t stream_;
  const std::uint64_t node_;
  const Duration timeout_;
  std::deque<std::string> unsent_;  // The bytes of a frame each.
  std::uint64_t snapshot_bytes_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  Position end_;
  Position applied_;
  std::deque<Stretch> unapplied_;
  std::optional<Position> holding_since_;
  Time heard_at_;
  Time next_frame_at_;
};

}  // namespace weir::failover
