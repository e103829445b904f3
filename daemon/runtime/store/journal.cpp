#include "store/journal.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

namespace weir::store {
namespace {

constexpr std::uint64_t kSegmentsInLimit = 16;
constexpr std::uint64_t kLargestSegment = std::uint64_t{1} << 20;
// A segment counts as at least this share of a full one, which bounds the number of files.
constexpr std::uint64_t kSmallestShare = 16;
constexpr std::size_t kLargestIdleBuffer = std::size_t{64} << 10;

}  // namespace

Journal::Journal(FileSystem& files, std::string state_folder, std::uint64_t limit, Position covered,
                 Position next)
    : files_(files),
      state_folder_(std::move(state_folder)),
      covered_at_start_(covered),
      next_at_start_(next),
      limit_(limit),
      next_(next),
      durable_until_(covered) {
  if (const Status adopted = adopt_earlier_run(); !adopted) {
    fail(adopted.error());
  }
}

Status Journal::adopt_earlier_run() {
  if (Status removed = remove_beyond_start(); !removed) {
    return removed;
  }
  unsynced_.clear();
  for (const Segment& segment : std::views::reverse(segments_)) {
    if (segment.archived) {
      break;  // It was synced as it was written.
    }
    Result<std::unique_ptr<File>> file = files_.open(segment_path(state_folder_, segment.first));
    if (!file) {
      return file.error();
    }
    unsynced_.push_back(std::move(*file));
    folder_unsynced_ = true;
    if (segment.first <= covered_at_start_) {
      break;
    }
  }
  Status cut = unsynced_.empty() ? Status() : cut_torn_tail(segments_.back());
  adopted_ = static_cast<bool>(cut);
  return cut;
}

Status Journal::remove_beyond_start() {
  const Result<JournalFiles> found = list_journal(files_, state_folder_);
  if (!found) {
    return found.error();
  }
  segments_.assign(found->segments.begin(), found->segments.end());
  checkpoints_.assign(found->checkpoints.begin(), found->checkpoints.end());
  bool archive_changed = false;
  while (!checkpoints_.empty() && checkpoints_.back().position > next_at_start_) {
    const std::string path = checkpoint_path(state_folder_, checkpoints_.back().position);
    if (Status gone = files_.remove(path); !gone) {
      return gone;
    }
    checkpoints_.pop_back();
    archive_changed = true;
  }
  while (!segments_.empty() && segments_.back().first >= next_at_start_) {
    if (Status gone = remove_segment(segments_.back().first); !gone) {
      return gone;
    }
    archive_changed = archive_changed || segments_.back().archived;
    segments_.pop_back();
    folder_unsynced_ = true;
  }
  // Their positions are about to be used again, so they must not come back.
  return archive_changed ? files_.sync_folder(archive_folder(state_folder_)) : Status();
}

Status Journal::remove_segment(Position first) {
  const Status removed = files_.remove(archived_segment_path(state_folder_, first));
  return removed ? files_.remove(segment_path(state_folder_, first)) : removed;
}

Status Journal::cut_torn_tail(Segment& segment) {
  const auto stored = files_.read(segment_path(state_folder_, segment.first));
  if (!stored || !*stored) {
    return {};  // Readers pass over it too.
  }
  SegmentParser parser(**stored, segment.first);
  for (Position position = segment.first; position < next_at_start_ && parser.next();) {
    ++position;
  }
  segment.size = parser.offset();
  return segment.size < (*stored)->size() ? unsynced_.front()->truncate(segment.size) : Status();
}

void Journal::set_limit(std::uint64_t limit) {
  const MutexLock lock(mutex_);
  limit_ = limit;
  if (limit == 0) {
    open_.reset();
  }
}

Journal::Appended Journal::append(Stamp stamp, std::string_view body) {
  const MutexLock lock(mutex_);
  const Position position = next_++;
  if (limit_ == 0 || !fault_.empty()) {
    whole_from_ = next_;
    return {position, false};
  }
  if (const Status written = write({position, stamp, body}); !written) {
    fail(written.error());
    return {position, true};
  }
  const bool wakes_worker = !std::exchange(is_watched_, true) || segments_.back().first == position;
  unsynced_since_ = unsynced_since_.value_or(stamp.steady);
  return {position, wakes_worker, true};
}

Status Journal::write(const JournalRecord& record) {
  buffer_.clear();
  if (!open_ || segments_.back().size >= segment_limit()) {
    if (Status begun = begin_segment(record.position); !begun) {
      return begun;
    }
    buffer_ = kSegmentHeader;
  }
  append_record(buffer_, record);
  Segment& segment = segments_.back();
  if (Status written = open_->write(segment.size, buffer_); !written) {
    if (segment.size == 0 && files_.remove(segment_path(state_folder_, segment.first))) {
      segments_.pop_back();
    }
    return written;
  }
  if (unsynced_.empty() || unsynced_.back() != open_) {
    unsynced_.push_back(open_);
    // The page that the last sync left partly filled, and one for the file's new size.
    wear_.overhead += segment.size == 0 ? kPageSize : 2 * kPageSize;
  }
  segment.size += buffer_.size();
  wear_.records += buffer_.size();
  if (buffer_.size() > kLargestIdleBuffer) {
    std::string().swap(buffer_);
  }
  return {};
}

Status Journal::begin_segment(Position first) {
  Status status = adopted_ ? Status() : adopt_earlier_run();
  status = status ? files_.make_folder(journal_folder(state_folder_)) : status;
  if (!status) {
    return status;
  }
  Result<std::unique_ptr<File>> file = files_.open(segment_path(state_folder_, first));
  if (!file) {
    return file.error();
  }
  open_ = std::move(*file);
  segments_.push_back({first, 0});
  folder_unsynced_ = true;
  return {};
}

void Journal::fail(const Error& error) {
  fault_ = error.message;
  whole_from_ = next_;
  open_.reset();
}

void Journal::sync(std::optional<Position> position) {
  const MutexLock one_at_a_time(sync_mutex_);
  MutexLock lock(mutex_);
  if (position && *position < durable_until_) {
    return;
  }
  const Position until = next_;
  const std::vector<std::shared_ptr<File>> dirty = std::exchange(unsynced_, {});
  const bool folder_dirty = std::exchange(folder_unsynced_, false);
  unsynced_since_.reset();
  lock.unlock();

  Status status = folder_dirty ? files_.sync_folder(journal_folder(state_folder_)) : Status();
  for (const std::shared_ptr<File>& file : dirty) {
    if (Status synced = file->sync(); !synced) {
      status = std::move(synced);
    }
  }

  lock.lock();
  durable_until_ = until;
  if (!status) {
    // The kernel drops the pages of a failed sync, so a second one would prove nothing.
    fail(status.error());
  }
}

void Journal::resume() {
  const MutexLock lock(mutex_);
  fault_.clear();
}

void Journal::restart(Position next) {
  const MutexLock no_trim(trim_mutex_);
  const MutexLock no_sync(sync_mutex_);
  const MutexLock lock(mutex_);
  open_.reset();
  unsynced_since_.reset();
  next_ = durable_until_ = whole_from_ = next;
  next_at_start_ = 0;
  adopted_ = false;
  doubts_snapshot_ = true;
  if (const Status emptied = adopt_earlier_run(); !emptied) {
    fail(emptied.error());
  }
}

Position Journal::next() const {
  const MutexLock lock(mutex_);
  return next_;
}

Position Journal::newest_segment() const {
  const MutexLock lock(mutex_);
  return segments_.empty() ? kNoPosition : segments_.back().first;
}

std::optional<Time> Journal::watch_unsynced() {
  const MutexLock lock(mutex_);
  is_watched_ = unsynced_since_.has_value();
  return unsynced_since_;
}

void Journal::trim(Position before, bool all) {
  const MutexLock one_at_a_time(trim_mutex_);
  MutexLock lock(mutex_);
  while (const std::optional<Segment> oldest = expendable(std::min(before, pinned_.load()), all)) {
    lock.unlock();
    if (!remove_oldest(oldest->first)) {
      return;
    }
    lock.lock();
  }
}

bool Journal::remove_oldest(Position first) {
  if (!remove_segment(first)) {
    return false;
  }
  MutexLock lock(mutex_);
  segments_.pop_front();
  const Position begins = segments_.empty() ? next_ : segments_.front().first;
  whole_from_ = std::max(whole_from_, begins);
  while (!checkpoints_.empty() && checkpoints_.front().position < begins) {
    const std::string path = checkpoint_path(state_folder_, checkpoints_.front().position);
    checkpoints_.pop_front();
    lock.unlock();
    std::ignore = files_.remove(path);  // The next run finds it, and tries again.
    lock.lock();
  }
  return true;
}

std::optional<Segment> Journal::expendable(Position before, bool all) const {
  if (!adopted_ || segments_.empty() || (segments_.size() == 1 && open_)) {
    return std::nullopt;
  }
  const Position end = segments_.size() > 1 ? segments_[1].first : next_;
  // Room is left for the open segment to fill, and for the next to begin.
  const bool fits = occupied() + (2 * segment_limit()) <= limit_;
  return end <= before && (all || !fits) ? std::optional(segments_.front()) : std::nullopt;
}

std::uint64_t Journal::segment_limit() const {
  return std::clamp(limit_ / kSegmentsInLimit, kPageSize, kLargestSegment);
}

std::uint64_t Journal::occupied() const {
  std::uint64_t total = 0;
  for (const Segment& segment : segments_) {
    total += std::max(whole_pages(segment.size), segment_limit() / kSmallestShare);
  }
  for (const Checkpoint& checkpoint : checkpoints_) {
    total += whole_pages(checkpoint.size);
  }
  return total;
}

Journal::Condition Journal::condition() const {
  const MutexLock lock(mutex_);
  Condition condition{fault_, whole_from_, unsynced_since_};
  for (const Segment& segment : segments_) {
    condition.size += segment.size;
  }
  for (const Checkpoint& checkpoint : checkpoints_) {
    condition.size += checkpoint.size;
  }
  return condition;
}

Journal::Wear Journal::wear() const {
  const MutexLock lock(mutex_);
  return wear_;
}

}  // namespace weir::store
