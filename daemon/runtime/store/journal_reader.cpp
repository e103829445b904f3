#include "store/journal_reader.h"

#include <algorithm>
#include <utility>

namespace weir::store {

JournalReader::JournalReader(FileSystem& files, std::string state_folder)
    : files_(files), state_folder_(std::move(state_folder)) {
  if (Result<std::vector<Segment>> segments = list_segments(files_, state_folder_)) {
    segments_ = std::move(*segments);
  } else {
    found_loss_ = true;
    obstacle_ = segments.error().message;
  }
}

void JournalReader::seek(Position position) {
  const auto after = std::ranges::upper_bound(segments_, position, {}, &Segment::first);
  next_segment_ = after == segments_.begin() ? 0 : after - segments_.begin() - 1;
  expected_ = position;
}

void JournalReader::seek_time(Time wall) {
  from_wall_ = wall;
  for (next_segment_ = segments_.size(); next_segment_ > 0;) {
    load(--next_segment_);
    const std::optional<JournalRecord> first = parser_.next();
    if (first && first->stamp.wall < wall) {
      break;
    }
  }
  parser_ = {};
}

std::optional<JournalRecord> JournalReader::next() {
  while (const std::optional<JournalRecord> record = next_stored()) {
    if (from_wall_ && record->stamp.wall >= *from_wall_) {
      from_wall_.reset();
      expected_ = record->position;
    }
    if (!from_wall_ && record->position >= expected_) {
      found_loss_ = found_loss_ || record->position > expected_;
      expected_ = record->position + 1;
      return record;
    }
  }
  found_loss_ = found_loss_ || parser_.damaged() ||
                (!from_wall_ && !segments_.empty() && segments_.back().first > expected_);
  return std::nullopt;
}

void JournalReader::load(std::size_t index) {
  const Position first = segments_[index].first;
  Result<std::optional<std::string>> bytes = files_.read(segment_path(state_folder_, first));
  if (!bytes) {
    found_loss_ = true;
    obstacle_ = bytes.error().message;
  }
  bytes_ = bytes ? std::move(*bytes).value_or("") : "";
  parser_ = SegmentParser(bytes_, first);
}

std::optional<JournalRecord> JournalReader::next_stored() {
  while (true) {
    const std::optional<JournalRecord> record = parser_.next();
    if (next_segment_ == segments_.size()) {
      return record;
    }
    // Where two segments claim a position, the later one was written last.
    if (record && record->position < segments_[next_segment_].first) {
      return record;
    }
    load(next_segment_++);
  }
}

}  // namespace weir::store
