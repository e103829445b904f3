#include "durability/disk_worker.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace weir::durability {
namespace {

// With less free space than this, a failing disk makes the journal give up its older segments.
constexpr std::uint64_t kLowSpace = 16 * plan::kMiB;
// With less than this the archive shrinks, so that the past never takes the room of the present.
constexpr std::uint64_t kRoomBesideArchive = 64 * plan::kMiB;
constexpr Duration kArchiveAgainAfter = kMinute;

bool has_room_for(std::uint64_t bytes, const store::Folder& folder) {
  return folder.files().free_bytes(folder.path()).value_or(bytes) >= bytes;
}

// It gives up only as much as is lacking, as some file systems are slow to show freed space.
void shrink_archive(const store::Folder& folder, store::Journal& journal, store::Position covered) {
  const std::optional<std::uint64_t> room = folder.files().free_bytes(folder.path());
  if (!room || *room >= kRoomBesideArchive) {
    return;
  }
  // A recovery that began at a checkpoint needs the archive until a snapshot covers it again.
  const auto recent = store::list_segments(folder.files(), folder.path());
  if (!recent || recent->empty() || recent->front().first > covered) {
    return;
  }
  std::uint64_t size = journal.condition().size;
  const std::uint64_t wanted = size - std::min(size, kRoomBesideArchive - *room);
  for (std::uint64_t before = size + 1; wanted < size && size < before;) {
    journal.give_up_oldest();
    before = std::exchange(size, journal.condition().size);
  }
}

}  // namespace

DiskWorker::DiskWorker(host::Host& host, const input::StampClock& clock, store::Folder& folder,
                       store::Journal& journal, const Recovery& recovery)
    : host_(host),
      clock_(clock),
      folder_(folder),
      journal_(journal),
      writer_(folder.files(), folder.path()),
      retry_at_(host.monotonic()),
      covered_(recovery.covered) {
  if (recovery.database_damaged) {
    writer_.mark_damaged();
  }
}

void DiskWorker::configure(const plan::State& settings) {
  journal_limit_ = settings.journal;
  sync_every_ = settings.sync;
  host_.wake(host::Worker::kStore);
}

void DiskWorker::hand_over(store::Snapshot snapshot) {
  const MutexLock lock(mutex_);
  pending_ = std::move(snapshot);
  host_.wake(host::Worker::kStore);
}

std::optional<Result<std::uint64_t>> DiskWorker::collect() {
  const MutexLock lock(mutex_);
  return std::exchange(outcome_, std::nullopt);
}

std::string DiskWorker::problem() const {
  const MutexLock lock(mutex_);
  return problem_;
}

void DiskWorker::secure(store::Position position) {
  journal_.sync(position);
  if (!journal_is_whole()) {
    update_marker();
    host_.wake(host::Worker::kStore);
  }
}

Duration DiskWorker::step() {
  if (!std::exchange(has_stepped_, true)) {
    update_marker();  // A folder that has an identity but no marker has lost input.
  }
  if (host_.monotonic() >= retry_at_) {
    retry();
  }

  MutexLock lock(mutex_);
  std::optional<store::Snapshot> snapshot = std::exchange(pending_, std::nullopt);
  lock.unlock();
  std::optional<Result<std::uint64_t>> outcome;
  if (snapshot) {
    outcome = commit(*snapshot);
    snapshot.reset();
  }

  const auto sync_due = [&] {
    const std::optional<Time> since = journal_.watch_unsynced();
    return since ? *since + sync_every_ : kNever;
  };
  if (const Time due = sync_due(); due <= clock_.steady() || due == kNever) {
    sync_journal(due != kNever);
  }
  update_marker();  // This must come before `trim` removes a segment that the marker names.
  const bool has_archived = archive();
  trim();
  review();

  if (outcome) {
    lock.lock();
    outcome_ = std::move(outcome);
    lock.unlock();
    host_.wake(host::Worker::kEngine);
  }
  if (has_archived) {
    return 0;  // More may be due, and syncs and snapshots have their turn in between.
  }
  return std::min(host::wait_until(sync_due(), clock_.steady()),
                  host::wait_until(retry_at_, host_.monotonic()));
}

Result<std::uint64_t> DiskWorker::commit(const store::Snapshot& snapshot) {
  journal_.sync();
  Result<std::uint64_t> written = writer_.commit(snapshot);
  // What can still be read of a damaged database is needed until its replacement holds a snapshot.
  if (written && writer_.damaged()) {
    if (const Result<std::string> name = writer_.set_aside()) {
      host_.log(host::Severity::kError, "the damaged state database was set aside as " + *name);
    } else {
      written = name.error();
    }
  }
  commit_failed_ = !written;
  attempted_ = snapshot.position;
  if (written) {
    covered_ = snapshot.position;
    if (has_room_for(kLowSpace + snapshot.rows.size(), folder_)) {
      std::ignore = journal_.offer_checkpoint(snapshot);  // Nothing is lost with it.
    }
  } else {
    report(written.error().message);
  }
  return written;
}

// Also runs once at the start.
void DiskWorker::retry() {
  retry_at_ = kNever;
  if (const Status status = folder_.save_identity(); !status) {
    report(status.error().message);
  }
  if (const std::string fault = journal_.condition().fault; !fault.empty()) {
    report(fault);
    journal_.resume();
  }
}

// The marker may name only a segment that a power cut cannot take away.
void DiskWorker::sync_journal(bool is_due) {
  store::Position newest = synced_segment_;
  if (newest == kNoSegment || newest != journal_.newest_segment()) {
    const auto segments = store::list_segments(folder_.files(), folder_.path());
    newest = segments && !segments->empty() ? segments->back().first : kNoSegment;
  }
  if (is_due) {
    journal_.sync();
  } else if (newest != synced_segment_ && newest != kNoSegment) {
    journal_.sync(newest);
  }
  synced_segment_ = newest;
}

bool DiskWorker::archive() {
  if (commit_failed_ || host_.monotonic() < archive_at_) {
    return false;
  }
  const Result<bool> archived = journal_.archive_one(covered_);
  if (!archived) {
    // The segment stays as it is, and the journal keeps within its limit all the same.
    archive_at_ = host_.monotonic() + kArchiveAgainAfter;
    if (!std::exchange(archive_fails_, true)) {
      host_.log(host::Severity::kWarning,
                "the journal is not being compressed: " + archived.error().message);
    }
    return false;
  }
  archive_fails_ = archive_fails_ && !*archived;
  return *archived;
}

// The journal outgrows its limit while snapshots fail. When the disk has no room left, it gives up
// its history. It gives up what the last good snapshot needs only if its own excess is what took
// the room: otherwise a new snapshot would not fit either, and a crash would lose that input for
// nothing.
void DiskWorker::trim() {
  shrink_archive(folder_, journal_, covered_);
  const auto is_short_of_room = [&] { return !has_room_for(kLowSpace, folder_); };
  if ((commit_failed_ || !journal_.condition().fault.empty()) && is_short_of_room()) {
    journal_.trim(covered_, true);
  }
  const bool fills_the_disk = commit_failed_ && is_short_of_room() &&
                              journal_.condition().size >= journal_limit_ + kLowSpace;
  journal_.trim(fills_the_disk ? attempted_ : covered_.load());
}

void DiskWorker::review() {
  const store::Journal::Condition journal = journal_.condition();
  if (!journal.fault.empty()) {
    report(journal.fault);
  }
  update_marker();

  const bool has_gap = journal_limit_ > 0 && journal.whole_from > covered_;
  const bool wanted = journal.fault.empty() && (has_gap || commit_failed_);
  if (!wants_snapshot_.exchange(wanted) && wanted) {
    host_.wake(host::Worker::kEngine);
  }

  const MutexLock lock(mutex_);
  if (!problem_.empty() && retry_at_ == kNever && !wanted) {
    problem_.clear();
    host_.log(host::Severity::kInfo, "the disk works again, and the state is safe on it");
  }
}

bool DiskWorker::journal_is_whole() const {
  const store::Journal::Condition journal = journal_.condition();
  return journal_limit_ > 0 && journal.fault.empty() && journal.whole_from <= covered_;
}

IntactMarker DiskWorker::marker(std::string boot) const {
  const store::Position segment = synced_segment_;
  return {std::move(boot), covered_ > 0,
          segment != kNoSegment && journal_is_whole() ? std::optional(segment) : std::nullopt};
}

void DiskWorker::update_marker() {
  const MutexLock lock(marker_mutex_);
  const std::string text = journal_is_whole() ? marker(host_.boot_id()).text() : "";
  if (marker_text_ == text) {
    return;
  }
  // If it cannot be written, a stale one must not stay, unless it only says less than it might.
  if (!text.empty() && folder_.write(IntactMarker::kFile, text)) {
    marker_text_ = text;
  } else if (!text.empty() && marker_text_ && !marker_text_->empty()) {
    return;
  } else if (folder_.erase(IntactMarker::kFile)) {
    marker_text_ = "";
  } else {
    marker_text_.reset();
  }
  host_.set_boot_flag(revocation_flag(folder_), !marker_text_);
}

void DiskWorker::mark_stopped() {
  const MutexLock lock(marker_mutex_);
  // At worst, the next start reports a loss where there is none.
  if (folder_.write(IntactMarker::kFile, marker(std::string(IntactMarker::kStopped)).text())) {
    host_.set_boot_flag(revocation_flag(folder_), false);
  }
}

void DiskWorker::report(const std::string& cause) {
  retry_at_ = std::min(retry_at_, host_.monotonic() + kRetryAfter);
  const MutexLock lock(mutex_);
  if (std::exchange(problem_, cause).empty()) {
    host_.log(host::Severity::kError,
              "the disk is failing: " + cause +
                  "; pipelines and alerts carry on from memory, and a crash may now lose input");
  }
}

}  // namespace weir::durability
