// The standby's end of one stream. It leaves the node's old state alone until it has the whole
// snapshot and a mark that ties it to the matcher, so a takeover is possible at every moment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "base/result.h"
#include "failover/input_matcher.h"
#include "failover/wire.h"
#include "store/snapshots.h"

namespace weir::failover {

// The state that a replica keeps up.
class Copy {
 public:
  virtual ~Copy() = default;

  virtual Status install(const store::Snapshot& snapshot) = 0;
  // Tells the matcher of each message that it takes.
  virtual Status apply(const store::JournalRecord& record) = 0;
};

class Replica {
 public:
  // The journal that may wait for a mark.
  static constexpr std::size_t kTailBytes = std::size_t{32} << 20;
  // For the snapshot, and for any one entry.
  static constexpr std::uint64_t kSnapshotBytes = std::uint64_t{1} << 30;

  Replica(std::uint64_t stream, InputMatcher& matcher, Copy& copy)
      : stream_(stream), matcher_(matcher), copy_(copy) {}

  // After a failure of either, the stream is of no further use.
  Status take(const Frame& frame);
  // Acts on the marks that the matcher has heard by now.
  Status settle();

  std::uint64_t stream() const { return stream_; }
  std::uint64_t received() const { return received_; }
  // The next input, once the snapshot is installed.
  std::optional<Position> applied() const { return installed_ ? next_ : std::nullopt; }

 private:
  static Status take(const UnknownEntry& /*entry*/) { return {}; }
  Status take(const SnapshotChunk& chunk);
  Status take(const SnapshotEnd& end);
  Status take(const store::JournalRecord& record);
  Status take(const Mark& mark);
  Status install();

  const std::uint64_t stream_;
  InputMatcher& matcher_;
  Copy& copy_;
  std::uint64_t received_ = 0;
  std::string unread_;  // The start of an entry.
  store::Snapshot snapshot_;
  std::optional<Position> next_;  // Known at the snapshot's end.
  std::string tail_;              // The entries of the records since, until they are installed.
  std::deque<Mark> marks_;
  bool installed_ = false;
};

}  // namespace weir::failover
