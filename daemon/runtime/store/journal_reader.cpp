#include "store/journal_reader.h"

#include <algorithm>
#include <utility>

#include "store/archive.h"

namespace weir::store {
namespace {

Result<std::vector<Segment>> segments_in(FileSystem& files, const std::string& state_folder,
                                         JournalReader::Extent extent) {
  if (extent == JournalReader::Extent::kWithoutArchive) {
    return list_segments(files, state_folder);
  }
  Result<JournalFiles> listed = list_journal(files, state_folder);
  if (!listed) {
    return listed.error();
  }
  return std::move(listed->segments);
}

}  // namespace

JournalReader::JournalReader(FileSystem& files, std::string state_folder, Extent extent)
    : files_(files), state_folder_(std::move(state_folder)) {
  if (Result<std::vector<Segment>> segments = segments_in(files_, state_folder_, extent)) {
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

// It goes back from the end in strides that double, and then halves the last. So a stretch long ago
// in which the clock was wrong does not mislead a search for a recent time.
void JournalReader::seek_time(Time wall) {
  from_wall_ = wall;
  const auto begins_earlier = [&](std::size_t index) {
    load(index);
    const std::optional<JournalRecord> first = next_loaded();
    return first && first->stamp.wall < wall;
  };
  std::size_t low = 0;
  std::size_t high = segments_.size();
  for (std::size_t stride = 1; high > low + 1; stride *= 2) {
    const std::size_t probe = high - std::min(stride, (high - low) / 2);
    (begins_earlier(probe) ? low : high) = probe;
    stride = std::min(stride, segments_.size());
  }
  next_segment_ = low;
  parser_ = {};
  column_parser_ = {};
  archived_is_damaged_ = false;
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
  found_loss_ = found_loss_ || parser_.damaged() || archived_is_damaged_ ||
                (!from_wall_ && !segments_.empty() && segments_.back().first > expected_);
  return std::nullopt;
}

void JournalReader::load(std::size_t index) {
  const Position first = segments_[index].first;
  parser_ = {};
  column_parser_ = {};
  archived_is_damaged_ = false;
  // A running daemon may have archived the segment since it was listed.
  if (std::optional<std::string> original =
          segments_[index].archived ? std::nullopt : read(segment_path(state_folder_, first))) {
    bytes_ = std::move(*original);
    parser_ = SegmentParser(bytes_, first);
  } else if (const auto archived = read(archived_segment_path(state_folder_, first))) {
    std::optional<std::string> columns = columns_of(*archived, first);
    archived_is_damaged_ = !columns;
    bytes_ = std::move(columns).value_or("");
    column_parser_ = ColumnParser(bytes_, first);
  }
}

std::optional<std::string> JournalReader::read(const std::string& path) {
  Result<std::optional<std::string>> bytes = files_.read(path);
  if (!bytes) {
    found_loss_ = true;
    obstacle_ = bytes.error().message;
    return std::nullopt;
  }
  return std::move(*bytes);
}

std::optional<JournalRecord> JournalReader::next_loaded() {
  const std::optional<JournalRecord> record = column_parser_.next();
  return record ? record : parser_.next();
}

std::optional<JournalRecord> JournalReader::next_stored() {
  while (true) {
    const std::optional<JournalRecord> record = next_loaded();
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
