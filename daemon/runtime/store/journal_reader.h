// Reads the journal in order, one segment in memory at a time. It writes nothing, so it may run
// beside a daemon. What is missing or damaged is passed over, and shows in `found_loss`.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "store/files.h"
#include "store/segment.h"
#include "store/segment_columns.h"

namespace weir::store {

class JournalReader {
 public:
  // Listing the archive takes milliseconds, and it holds no input that has yet to be applied.
  enum class Extent : std::uint8_t { kWhole, kWithoutArchive };

  // Begins at position 0.
  JournalReader(FileSystem& files, std::string state_folder, Extent extent = Extent::kWhole);
  JournalReader(const JournalReader&) = delete;
  JournalReader& operator=(const JournalReader&) = delete;

  // Call at most one of these, before `next`. If the wall clock showed that time more than once,
  // `seek_time` may begin at either.
  void seek(Position position);
  void seek_time(Time wall);

  // The body is valid until the next call.
  std::optional<JournalRecord> next();

  // Whether any record from the starting point on could not be read. A torn tail is no loss.
  bool found_loss() const { return found_loss_; }
  // Why a file could not be listed or read, if one could not. That part of the loss may pass.
  const std::string& obstacle() const { return obstacle_; }

 private:
  void load(std::size_t index);
  std::optional<std::string> read(const std::string& path);
  std::optional<JournalRecord> next_loaded();
  std::optional<JournalRecord> next_stored();

  FileSystem& files_;
  std::string state_folder_;
  std::vector<Segment> segments_;
  std::size_t next_segment_ = 0;
  std::string bytes_;
  // One of these two reads the bytes, and the other is empty.
  SegmentParser parser_;
  ColumnParser column_parser_;
  bool archived_is_damaged_ = false;
  Position expected_ = 0;
  std::optional<Time> from_wall_;  // Until the first record is found.
  bool found_loss_ = false;
  std::string obstacle_;
};

}  // namespace weir::store
