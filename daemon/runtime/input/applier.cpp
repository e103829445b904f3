#include "input/applier.h"

#include <optional>

namespace weir::input {
namespace {

constexpr Duration kLongestSlice = 20 * kMillisecond;
constexpr std::uint64_t kLargestSlice = 4096;

// A read error may pass, but every alarm waits meanwhile.
constexpr int kReadAttempts = 5;
constexpr Duration kReadAgainAfter = kSecond;

}  // namespace

Duration Applier::step(store::Position end) {
  const Time began = host_.monotonic();
  if (failed_reads_ > 0 && began < next_read_) {
    return next_read_ - began;
  }
  const auto outputs = [&] { return machine_.counts().results + machine_.counts().notices; };
  const std::uint64_t outputs_before = outputs();
  std::uint64_t inputs = 0;
  Duration took = 0;
  bool has_more = true;
  while (machine_.position() < end && inputs < kLargestSlice && took < kLongestSlice) {
    const std::optional<store::JournalRecord> record = backlog_.next();
    if (!record) {
      has_more = false;
      break;
    }
    machine_.apply(*record, record->position != machine_.position());
    listener_.on_applied(*record);
    ++inputs;
    took = host_.monotonic() - began;
  }
  if (inputs > 0) {
    failed_reads_ = 0;
    backlog_.release();
    listener_.on_slice(inputs, took);
  }
  if (outputs() != outputs_before) {
    host_.wake(host::Worker::kPublisher);
  }
  if (backlog_.is_unreadable()) {
    return wait_for_journal();
  }
  return has_more ? 0 : kNever;
}

// The count of failures stands until an input has been applied, so that a disk which has gone for
// good costs one wait and not one for each of its files.
Duration Applier::wait_for_journal() {
  if (failed_reads_ < kReadAttempts) {
    ++failed_reads_;
    next_read_ = host_.monotonic() + kReadAgainAfter;
    return kReadAgainAfter;
  }
  if (const std::uint64_t lost = backlog_.skip_unreadable(); lost > 0) {
    listener_.on_inputs_lost(lost);
  }
  return 0;
}

bool Applier::catch_up(store::Position end, Duration timeout) {
  const Time began = host_.monotonic();
  while (machine_.position() < end && step(end) == 0 && host_.monotonic() - began < timeout) {
  }
  return machine_.position() >= end;
}

}  // namespace weir::input
