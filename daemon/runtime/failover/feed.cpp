#include "failover/feed.h"

#include <algorithm>

#include "base/bytes.h"

namespace weir::failover {

Feed::Feed(std::uint64_t stream, std::uint64_t node, const store::Snapshot& snapshot,
           Duration timeout, Time now)
    : stream_(stream),
      node_(node),
      timeout_(timeout),
      end_(snapshot.position),
      applied_(snapshot.position),
      heard_at_(now),
      next_frame_at_(now) {
  for (std::size_t index = 0; index < snapshot.rows.chunk_count(); ++index) {
    const std::string chunk = snapshot.rows.chunk(index);
    append(SnapshotChunk{chunk});
  }
  append(SnapshotEnd{snapshot.position});
  snapshot_bytes_ = written_;
}

void Feed::append(const Entry& entry) {
  std::string bytes;
  ByteWriter(bytes).text(encode_entry(entry));
  written_ += bytes.size();
  for (std::string_view rest = bytes; !rest.empty();) {
    if (unsent_.empty() || unsent_.back().size() == kFrameBytes) {
      unsent_.emplace_back();
    }
    const std::string_view part = rest.substr(0, kFrameBytes - unsent_.back().size());
    unsent_.back() += part;
    rest.remove_prefix(part.size());
  }
}

void Feed::add(const store::JournalRecord& record, Time now) {
  append(record);
  end_ = record.position + 1;
  if (unapplied_.empty() || now - unapplied_.back().added >= kFrameGap) {
    unapplied_.push_back({.added = now});
  }
  unapplied_.back().end = end_;
}

void Feed::hear(const Beat::Follow& follow, Time now) {
  heard_at_ = now;
  received_ = std::clamp(follow.received, received_, sent_);
  if (!follow.applied) {
    return;
  }
  applied_ = std::clamp(*follow.applied, applied_, end_);
  while (!unapplied_.empty() && unapplied_.front().end <= applied_) {
    unapplied_.pop_front();
  }
  if (!holding_since_ && lag(now) <= timeout_ / 2) {
    holding_since_ = end_;
  }
}

bool Feed::send_frame(const Send& send) {
  if (!send(encode_frame({stream_, sent_, unsent_.front()}))) {
    return false;
  }
  sent_ += unsent_.front().size();
  unsent_.pop_front();
  return true;
}

Time Feed::pump(const Send& send, Time now) {
  while (!unsent_.empty() && sent_ - received_ < kWindowBytes) {
    if (unsent_.size() == 1 && now < next_frame_at_) {
      return next_frame_at_;
    }
    if (!send_frame(send)) {
      return now + kMillisecond;
    }
    if (unsent_.empty()) {
      next_frame_at_ = now + kFrameGap;
    }
  }
  return kNever;
}

void Feed::flush(const Send& send) {
  while (!unsent_.empty() && send_frame(send)) {
  }
}

std::optional<Position> Feed::held_from() const {
  return holding_since_ ? std::optional(applied_) : std::nullopt;
}

std::string_view Feed::trouble(Time now) const {
  if (now - heard_at_ > (holding_since_ ? timeout_ : std::max(timeout_, kJoinTimeout))) {
    return "it has fallen silent";
  }
  const bool overflows = written_ - std::max(sent_, snapshot_bytes_) > kBacklogBytes;
  return overflows || (holding_since_ && lag(now) > timeout_) ? "it does not keep up" : "";
}

}  // namespace weir::failover
