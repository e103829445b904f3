#include "input/backlog.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"

namespace weir::input {
namespace {

constexpr std::uint64_t kLargestBuffer = std::uint64_t{1} << 20;
constexpr std::uint64_t kBuffersInLimit = 8;
constexpr std::uint64_t kLargestPart = std::uint64_t{128} << 10;
// With a small journal, QoS 0 messages wait like all others before any of them is dropped.
constexpr std::uint64_t kLeastUnacknowledgedShare = Backlog::kMemoryLimit / 2;

std::uint64_t stored_size(const store::JournalRecord& record) {
  return store::kRecordOverhead + record.body.size();
}

void pack(const store::JournalRecord& record, std::string& out) {
  ByteWriter writer(out);
  writer.i64(record.stamp.steady);
  writer.i64(record.stamp.wall);
  writer.text(record.body);
}

// Moves `offset` past the record.
store::JournalRecord unpack(std::string_view packed, std::size_t& offset,
                            store::Position position) {
  ByteReader reader(packed.substr(offset));
  const store::JournalRecord record{position, {reader.i64(), reader.i64()}, reader.text()};
  offset = static_cast<std::size_t>(record.body.data() - packed.data()) + record.body.size();
  return record;
}

mqtt::Flow flow_at(std::uint64_t bytes, std::uint64_t limit) {
  if (bytes <= limit - (limit / 4)) {
    return mqtt::Flow::kOpen;
  }
  return bytes < limit ? mqtt::Flow::kAnswersOnly : mqtt::Flow::kStopped;
}

}  // namespace

void InputSpan::add(const store::JournalRecord& record) {
  if (empty()) {
    first = record.position;
    time = record.stamp.steady;
  }
  end = record.position + 1;
  bytes += stored_size(record);
}

Backlog::Backlog(store::FileSystem& files, std::string state_folder, store::Journal& journal)
    : files_(files), state_folder_(std::move(state_folder)), journal_(journal) {}

void Backlog::set_limit(std::uint64_t limit) {
  const MutexLock lock(mutex_);
  limit_ = limit;
  update_flow();
}

bool Backlog::add(const Entry& entry) {
  const std::uint64_t size = stored_size(entry.record);
  const MutexLock lock(mutex_);
  Place place = Place::kMemory;
  if (entry.journalled) {
    const bool is_behind = journalled_bytes_ >= std::min(kLargestBuffer, limit_ / kBuffersInLimit);
    place = is_behind ? Place::kJournal : Place::kBoth;
    pin_if_first(entry.record.position);
  }
  if (last_.place != place || last_.span.end != entry.record.position ||
      last_.span.bytes >= kLargestPart) {
    close_last_part();
  }
  last_.place = place;
  last_.is_light = entry.is_light && (last_.is_light || last_.span.empty());
  last_.span.add(entry.record);
  if (place != Place::kJournal) {
    pack(entry.record, last_.packed);
  }
  (entry.journalled ? journalled_bytes_ : unjournalled_bytes_) += size;
  if (entry.unacknowledged) {
    last_.unacknowledged_bytes += size;
    unacknowledged_bytes_ += size;
  }
  update_flow();
  return entry.awaited && !std::exchange(engine_woken_, true);
}

void Backlog::add(const InputSpan& span) {
  const MutexLock lock(mutex_);
  pin_if_first(span.first);
  close_last_part();
  last_.span = span;
  last_.place = Place::kJournal;
  journalled_bytes_ += span.bytes;
  update_flow();
}

void Backlog::pin_if_first(store::Position position) {
  if (journalled_bytes_ == 0) {
    journal_.pin(position);
  }
}

void Backlog::close_last_part() {
  if (!last_.span.empty()) {
    last_.packed.shrink_to_fit();
    closed_.push_back(std::exchange(last_, {}));
  }
}

void Backlog::update_flow() {
  flow_.store(
      std::max(flow_at(journalled_bytes_, limit_), flow_at(unjournalled_bytes_, kMemoryLimit)),
      std::memory_order_relaxed);
}

bool Backlog::has_room_for_unacknowledged() const {
  const MutexLock lock(mutex_);
  const std::uint64_t limit = unjournalled_bytes_ > 0 ? kMemoryLimit : limit_;
  return flow() != mqtt::Flow::kStopped &&
         unacknowledged_bytes_ < std::max(limit / 2, kLeastUnacknowledgedShare);
}

std::uint64_t Backlog::bytes() const {
  const MutexLock lock(mutex_);
  return journalled_bytes_ + unjournalled_bytes_;
}

bool Backlog::empty() const {
  const MutexLock lock(mutex_);
  return current_.span.empty() && closed_.empty() && last_.span.empty();
}

Time Backlog::front_time() const {
  const MutexLock lock(mutex_);
  if (!current_.span.empty()) {
    return current_.span.time;
  }
  return closed_.empty() ? last_.span.time : closed_.front().span.time;
}

std::optional<store::JournalRecord> Backlog::next(bool only_light) {
  if (current_.span.empty() && !take_part()) {
    return std::nullopt;
  }
  if (only_light && (!current_.is_light || current_.place == Place::kJournal)) {
    return std::nullopt;
  }
  const std::optional<store::JournalRecord> record =
      current_.place == Place::kJournal ? read_back()
                                        : unpack(current_.packed, offset_, current_.span.first);
  if (record) {
    ++current_.span.first;
    current_.span.time = record->stamp.steady;
    given_bytes_ += stored_size(*record);
  }
  return record;
}

bool Backlog::take_part() {
  const MutexLock lock(mutex_);
  release_locked();
  offset_ = 0;
  if (closed_.empty()) {
    // The two buffers take turns, so an engine that keeps up allocates nothing.
    if (current_.packed.capacity() > 2 * kLargestPart) {
      std::string().swap(current_.packed);
    }
    current_.packed.clear();
    std::swap(current_, last_);
    engine_woken_ = false;
  } else {
    current_ = std::move(closed_.front());
    closed_.pop_front();
  }
  if (current_.span.empty()) {
    reader_.reset();
  }
  return !current_.span.empty();
}

void Backlog::release() {
  const MutexLock lock(mutex_);
  release_locked();
}

void Backlog::release_locked() {
  const bool is_done = current_.span.empty();
  const std::uint64_t freed = is_done ? current_.span.bytes : given_bytes_;
  given_bytes_ = 0;
  if (freed == 0) {
    return;
  }
  current_.span.bytes -= freed;
  (current_.place == Place::kMemory ? unjournalled_bytes_ : journalled_bytes_) -= freed;
  if (is_done) {
    unacknowledged_bytes_ -= std::exchange(current_.unacknowledged_bytes, 0);
  }
  update_flow();
  journal_.pin(journalled_bytes_ > 0 ? current_.span.first : store::kNoPosition);
}

std::optional<store::JournalRecord> Backlog::read_back() {
  const auto read = [&]() -> std::optional<store::JournalRecord> {
    std::optional<store::JournalRecord> record = reader_ ? reader_->next() : std::nullopt;
    while (record && record->position < current_.span.first) {
      record = reader_->next();
    }
    return record && record->position == current_.span.first ? record : std::nullopt;
  };
  std::optional<store::JournalRecord> record = read();
  // A reader knows the journal only as it was when it began. Input waits in the archive only after
  // a recovery that had to begin before the last snapshot.
  using Extent = store::JournalReader::Extent;
  for (const Extent extent : {Extent::kWithoutArchive, Extent::kWhole}) {
    if (!record) {
      reader_.emplace(files_, state_folder_, extent);
      reader_->seek(current_.span.first);
      record = read();
    }
  }
  unreadable_ = !record;
  if (unreadable_) {
    reader_.reset();
  }
  return record;
}

std::uint64_t Backlog::skip_unreadable() {
  store::JournalReader reader(files_, state_folder_);
  reader.seek(current_.span.first);
  const std::optional<store::JournalRecord> found = reader.next();
  const store::Position resume_at =
      found ? std::min(found->position, current_.span.end) : current_.span.end;
  unreadable_ = false;
  return resume_at - std::exchange(current_.span.first, resume_at);
}

Status Backlog::save_unjournalled() {
  const MutexLock lock(mutex_);
  close_last_part();
  Status status = save(current_, offset_);
  for (const Part& part : closed_) {
    status = status ? save(part, 0) : status;
  }
  return status;
}

Status Backlog::save(const Part& part, std::size_t offset) {
  if (part.place != Place::kMemory || part.span.empty()) {
    return {};
  }
  std::string segment(store::kSegmentHeader);
  for (store::Position position = part.span.first; position < part.span.end; ++position) {
    store::append_record(segment, unpack(part.packed, offset, position));
  }
  return store::write_segment(files_, state_folder_, part.span.first, segment);
}

}  // namespace weir::input
