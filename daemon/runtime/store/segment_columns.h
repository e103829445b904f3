// A segment's records, rearranged so that they compress well.
//
// As it stands a record has a checksum and two times, which look random and would take more room
// than its compressed message. So the checksums are left to the file as a whole, each time becomes
// its distance from the last, and numbers of one kind are put together.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "store/segment.h"

namespace weir::store {

// Takes the records that SegmentParser finds in `segment`.
std::string to_columns(std::string_view segment, Position first);

class ColumnParser {
 public:
  ColumnParser() = default;
  ColumnParser(std::string_view columns, Position first);

  // The body borrows from the columns.
  std::optional<JournalRecord> next();

 private:
  std::string_view steady_steps_;
  std::string_view offset_steps_;
  std::string_view sizes_;
  std::string_view bodies_;
  Position position_ = 0;
  // Unsigned, so that any two times have a distance.
  std::uint64_t steady_ = 0;
  std::uint64_t offset_ = 0;  // Wall less steady time.
};

}  // namespace weir::store
