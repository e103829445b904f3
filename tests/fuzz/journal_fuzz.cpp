// Any bytes in a segment are read as records or cut off, and the journal then carries on. As a
// checksum would hide nearly everything from the decoder, it also gets the bytes directly.
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/check.h"
#include "disk/disk.h"
#include "input/input.h"
#include "store/journal.h"
#include "store/journal_reader.h"
#include "store/segment_columns.h"

namespace weir {
namespace {

void decode(std::string_view bytes) {
  if (const std::optional<input::Input> input = input::decode_input(bytes)) {
    std::string encoded;
    input::encode_input(*input, encoded);
    // Its first encoding may add the fields that an earlier release left out.
    std::string again;
    input::encode_input(*input::decode_input(encoded), again);
    check(again == encoded, "an input does not read back");
    check(input::decode_input(encoded)->index() == input->index(), "an input changed its kind");
  }
}

// Returns the position after the last record.
store::Position read_all(test::Disk& disk) {
  store::JournalReader reader(disk, "/s");
  store::Position next = 0;
  while (const std::optional<store::JournalRecord> record = reader.next()) {
    check(record->position == next++, "one segment has no gaps");
  }
  return next;
}

void read_as_columns(std::string_view bytes) {
  std::size_t total = 0;
  store::ColumnParser parser(bytes, 0);
  while (const std::optional<store::JournalRecord> record = parser.next()) {
    total += 1 + record->body.size();
  }
  check(total <= bytes.size(), "columns gave more than they hold");
}

void recover_from(const std::string& segment, store::Position at_least) {
  test::Disk disk;
  disk.put(store::segment_path("/s", 0), segment);
  const store::Position next = read_all(disk);
  check(next >= at_least, "what follows a record harmed it");
  store::Journal(disk, "/s", 1 << 20, 0, next).append({}, "after");
  check(read_all(disk) == next + 1, "the journal does not carry on");
}

}  // namespace
}  // namespace weir

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  weir::decode(bytes);
  weir::read_as_columns(bytes);
  weir::recover_from(bytes, 0);
  std::string segment(weir::store::kSegmentHeader);
  weir::store::append_record(segment, {0, {}, bytes});
  weir::recover_from(segment + bytes, 1);
  return 0;
}
