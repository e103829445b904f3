#include "durability/alarm_log_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace weir::durability {

AlarmLogWriter::AlarmLogWriter(host::Host& host, DurableMachine& state)
    : host_(host),
      log_(state.machine().alarm_log()),
      disk_worker_(state.disk_worker()),
      is_paired_(state.plan()->failover.has_value()),
      file_(state.folder().files(), state.folder().path(), {}, host.monotonic()) {}

Duration AlarmLogWriter::step() {
  const Time now = host_.monotonic();
  const std::size_t ready = log_.count_ready(kBatchEntries, is_paired_);
  if (ready == 0) {
    due_ = kNever;
    file_.close();
    return kNever;
  }
  if (due_ == kNever) {
    due_ = std::max(now + kLinger, earliest_commit_);
  }
  if (now < due_ && (ready < kBatchEntries || failures_ > 0)) {
    file_.close();
    return due_ - now;
  }
  if (write(log_.oldest(kBatchEntries, is_paired_))) {
    due_ = kNever;
    earliest_commit_ = ready < kBatchEntries ? now + kBetweenCommits : kFirstTime;
  } else {
    due_ = now + kRetryAfter;
  }
  return 0;
}

void AlarmLogWriter::flush() {
  const Time deadline = host_.monotonic() + kSecond;
  while (log_.count_ready(1, is_paired_) > 0 && host_.monotonic() < deadline &&
         write(log_.oldest(kBatchEntries, is_paired_))) {
  }
  file_.close();
}

bool AlarmLogWriter::write(input::AlarmLog::Batch batch) {
  // If a power cut undid an input whose entry is stored, the alarm would be logged a second time.
  disk_worker_.secure(batch.position);
  const Stamp now{host_.monotonic(), std::clamp(host_.wall(), kFirstTime, kLastTime)};
  if (batch.dropped > 0) {
    const std::string message =
        fmt::format("{} entries could not be written in time, and are lost", batch.dropped);
    const std::array fields{Member{"message", Value::text(message)}};
    // It stands where they are missing, so a report of that time has it.
    const Time at = batch.entries.empty() ? now.wall : batch.entries.front().time;
    batch.entries.insert(batch.entries.begin(),
                         input::AlarmLog::entry_of({at, "entries_lost", fields}));
  }
  const Result<std::uint64_t> written = file_.write_log(batch.entries, now);
  if (written) {
    log_.mark_stored(batch);
  }
  note_outcome(written);
  return static_cast<bool>(written);
}

// One failure is no problem yet, as another writer may have held the file for a moment.
void AlarmLogWriter::note_outcome(const Result<std::uint64_t>& written) {
  failures_ = written ? 0 : std::min(failures_ + 1, 2);
  if (!written && written.error().message.find(store::kSetAsideAs) != std::string::npos) {
    host_.log(host::Severity::kError, "alarm log: " + written.error().message);
  }
  const std::string problem = failures_ > 1 ? written.error().message : "";
  const MutexLock lock(mutex_);
  if (problem.empty() && !problem_.empty()) {
    host_.log(host::Severity::kInfo, "alarm log: it is written again");
  } else if (problem != problem_) {
    host_.log(host::Severity::kWarning, fmt::format("alarm log: {}; its entries wait", problem));
  }
  problem_ = problem;
  if (written && *written > 0) {
    removed_early_ += *written;
    full_until_ = host_.monotonic() + kDay;
  }
}

AlarmLogStatus AlarmLogWriter::status() const {
  const MutexLock lock(mutex_);
  return {problem_, removed_early_, host_.monotonic() < full_until_};
}

}  // namespace weir::durability
