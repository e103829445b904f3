#include "failover/replica.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/bytes.h"

namespace weir::failover {
namespace {

constexpr std::size_t kMarksAwaited = 256;

Error damaged_stream() { return {"its stream is damaged"}; }

}  // namespace

Status Replica::take(const Frame& frame) {
  if (frame.stream != stream_) {
    return {};
  }
  if (frame.offset != received_) {
    return Error{"a part of its stream was lost"};
  }
  received_ += frame.bytes.size();
  unread_ += frame.bytes;
  std::string_view rest = unread_;
  for (ByteReader reader(rest);; rest = reader.rest()) {
    const std::string_view bytes = reader.text();
    if (!reader.ok()) {
      break;
    }
    const std::optional<Entry> entry = decode_entry(bytes);
    Status taken = entry ? std::visit([this](const auto& each) { return this->take(each); }, *entry)
                         : damaged_stream();
    if (!taken) {
      return taken;
    }
  }
  unread_.erase(0, unread_.size() - rest.size());
  if (unread_.size() + snapshot_.rows.size() > kSnapshotBytes) {
    return Error{"its snapshot is over 1 GiB"};
  }
  return {};
}

Status Replica::take(const SnapshotChunk& chunk) {
  const auto rows = store::parse_chunk(chunk.rows);
  if (!rows || next_) {
    return damaged_stream();
  }
  std::ranges::for_each(*rows, [&](const store::Row& row) { snapshot_.rows.add(row); });
  return {};
}

Status Replica::take(const SnapshotEnd& end) {
  if (next_) {
    return damaged_stream();
  }
  next_ = snapshot_.position = end.position;
  return {};
}

Status Replica::take(const store::JournalRecord& record) {
  if (next_ != record.position) {
    return damaged_stream();
  }
  next_ = record.position + 1;
  if (installed_) {
    return copy_.apply(record);
  }
  ByteWriter(tail_).text(encode_entry(record));
  return tail_.size() > kTailBytes ? Error{"no mark of this node has reached it"} : Status();
}

Status Replica::take(const Mark& mark) {
  if (!next_ || mark.position > *next_) {
    return damaged_stream();
  }
  // The snapshot does not say which messages lie between an earlier mark and itself.
  if (mark.position >= snapshot_.position) {
    marks_.push_back(mark);
  }
  if (marks_.size() > kMarksAwaited) {
    marks_.pop_front();
  }
  return {};
}

Status Replica::settle() {
  auto end = marks_.end();
  while (end != marks_.begin() && !matcher_.has_heard(std::prev(end)->id)) {
    --end;
  }
  if (end == marks_.begin()) {
    return {};
  }
  Status status = installed_ ? Status() : install();
  if (status) {
    matcher_.settle(*std::prev(end));
    marks_.erase(marks_.begin(), end);
  }
  return status;
}

Status Replica::install() {
  matcher_.rebase();
  Status status = copy_.install(snapshot_);
  snapshot_.rows = {};
  const std::string tail = std::exchange(tail_, {});
  for (ByteReader reader(tail); status && !reader.at_end();) {
    const Entry entry = decode_entry(reader.text()).value_or(Entry());
    status = copy_.apply(std::get<store::JournalRecord>(entry));
  }
  installed_ = static_cast<bool>(status);
  return status;
}

}  // namespace weir::failover
