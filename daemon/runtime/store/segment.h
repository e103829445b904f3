// The files of the journal. A segment holds the records of consecutive positions, and is named by
// the first. A record's checksum covers its position, so it is valid in one place only.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "store/files.h"

namespace weir::store {

// Counts the inputs since the state folder was made.
using Position = std::uint64_t;
// Later than every position.
inline constexpr Position kNoPosition = UINT64_MAX;

struct JournalRecord {
  Position position = 0;
  Stamp stamp;
  std::string_view body;
};

inline constexpr std::string_view kSegmentHeader = "WEIRJNL1";
// What a record takes beyond its body.
inline constexpr std::size_t kRecordOverhead = 24;

struct Segment {
  Position first = 0;
  std::uint64_t size = 0;
  bool archived = false;  // See archive.h.
};

std::string journal_folder(const std::string& state_folder);
std::string segment_path(const std::string& state_folder, Position first);
// For a file that is named by a position and that suffix.
std::optional<Position> position_in_name(std::string_view name, std::string_view suffix);
// Those that are not archived, oldest first. The newest of all is among them.
Result<std::vector<Segment>> list_segments(FileSystem& files, const std::string& state_folder);

void append_record(std::string& out, const JournalRecord& record);
// Writes a whole segment, durably.
Status write_segment(FileSystem& files, const std::string& state_folder, Position first,
                     std::string_view bytes);

// Walks a segment's bytes up to the first record that is incomplete or damaged.
class SegmentParser {
 public:
  SegmentParser() = default;
  SegmentParser(std::string_view bytes, Position first);

  // The body borrows from the bytes.
  std::optional<JournalRecord> next();

  // Where the records read so far end.
  std::size_t offset() const { return offset_; }
  // Whether it stopped at wrong bytes, and not just where a write was cut short.
  bool damaged() const { return damaged_; }

 private:
  std::string_view bytes_;
  std::size_t offset_ = 0;
  Position position_ = 0;
  bool damaged_ = false;
};

}  // namespace weir::store
