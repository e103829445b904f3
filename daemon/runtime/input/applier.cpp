#include "input/applier.h"

#include <optional>

namespace weir::input {
namespace {

constexpr Duration kLongestSlice = 20 * kMillisecond;
constexpr Duration kLongestLightSlice = kMillisecond;
constexpr std::uint64_t kLargestSlice = 4096;

// A read error may pass, but every alarm waits meanwhile.
constexpr int kReadAttempts = 5;
constexpr Duration kReadAgainAfter = kSecond;

}  // namespace

Duration Applier::step(store::Position end) {
  if (failed_reads_ > 0) {
    if (const Duration wait = host::wait_until(next_read_, host_.monotonic()); wait > 0) {
      return wait;
    }
  }
  const bool has_more = apply_slice(end, false);
  if (backlog_.is_unreadable()) {
    return wait_for_journal();
  }
  return has_more ? 0 : kNever;
}

bool Applier::step_lightly() { return !apply_slice(store::kNoPosition, true) && backlog_.empty(); }

bool Applier::apply_slice(store::Position end, bool only_light) {
  const Time began = host_.monotonic();
  const Duration longest = only_light ? kLongestLightSlice : kLongestSlice;
  const auto outputs = [&] { return machine_.counts().results + machine_.counts().notices; };
  const std::uint64_t outputs_before = outputs();
  std::uint64_t inputs = 0;
  Duration took = 0;
  bool has_more = true;
  while (machine_.position() < end && inputs < kLargestSlice && took < longest) {
    const std::optional<store::JournalRecord> record = backlog_.next(only_light);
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
  return has_more;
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
