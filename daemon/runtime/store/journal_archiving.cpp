// When the journal archives a segment, and when it keeps a checkpoint.
#include <algorithm>
#include <utility>

#include "store/journal.h"

namespace weir::store {
namespace {

// A quiet site, whose journal stays this small, is spared the work and the writes.
constexpr std::uint64_t kMostUnarchivedBytes = std::uint64_t{4} << 20;
// A new file's size, its name, and the removal of another.
constexpr std::uint64_t kWearOfArchivedFile = 3 * kPageSize;

}  // namespace

Result<bool> Journal::archive_one(Position before) {
  const MutexLock one_at_a_time(trim_mutex_);
  MutexLock lock(mutex_);
  const std::optional<std::size_t> index = archivable(std::min(before, pinned_.load()));
  if (!index) {
    return false;
  }
  const Position first = segments_[*index].first;
  lock.unlock();
  const Result<std::uint64_t> size = archive_segment(files_, state_folder_, first);
  lock.lock();
  if (!size) {
    return size.error();
  }
  segments_[*index] = {first, *size, true};
  wear_.overhead += whole_pages(*size) + kWearOfArchivedFile;
  return true;
}

std::optional<std::size_t> Journal::archivable(Position before) const {
  std::uint64_t unarchived = 0;
  std::size_t oldest = segments_.size();
  for (std::size_t index = 0; index < segments_.size(); ++index) {
    if (!segments_[index].archived) {
      unarchived += whole_pages(segments_[index].size);
      oldest = std::min(oldest, index);
    }
  }
  const bool is_due = adopted_ && limit_ > 0 && fault_.empty() &&
                      unarchived > std::min(limit_ / 4, kMostUnarchivedBytes) &&
                      oldest + 1 < segments_.size() && segments_[oldest + 1].first <= before;
  return is_due ? std::optional(oldest) : std::nullopt;
}

Status Journal::offer_checkpoint(const Snapshot& snapshot) {
  const MutexLock one_at_a_time(trim_mutex_);
  MutexLock lock(mutex_);
  if (std::exchange(doubts_snapshot_, false) || !wants_checkpoint(snapshot)) {
    return {};
  }
  lock.unlock();
  const Result<std::uint64_t> size = write_checkpoint(files_, state_folder_, snapshot);
  lock.lock();
  if (!size) {
    return size.error();
  }
  checkpoints_.push_back({snapshot.position, *size});
  wear_.overhead += whole_pages(*size) + kWearOfArchivedFile;
  return {};
}

// The input between two checkpoints is about a sixteenth of the limit before it is compressed,
// which is soon replayed; and 32 times the state, so that they add little to the writes.
bool Journal::wants_checkpoint(const Snapshot& snapshot) const {
  constexpr std::uint64_t kShare = 16;
  constexpr std::uint64_t kUsualRecordBytes = 128;
  if (!snapshot.full || !adopted_ || segments_.empty() || snapshot.rows.size() > limit_ / 4) {
    return false;
  }
  const Position last =
      checkpoints_.empty() ? segments_.front().first : checkpoints_.back().position;
  return snapshot.position >
         last + (std::max(limit_ / kShare, 2 * kShare * snapshot.rows.size()) / kUsualRecordBytes);
}

void Journal::give_up_oldest() {
  const MutexLock one_at_a_time(trim_mutex_);
  MutexLock lock(mutex_);
  if (adopted_ && !segments_.empty() && segments_.front().archived) {
    const Position first = segments_.front().first;
    lock.unlock();
    remove_oldest(first);
  }
}

}  // namespace weir::store
