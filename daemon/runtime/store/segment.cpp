#include "store/segment.h"

#include <fmt/core.h>

#include <cstring>

#include "base/bytes.h"
#include "base/digits.h"
#include "base/hash.h"

namespace weir::store {
namespace {

constexpr std::string_view kSegmentSuffix = ".log";
constexpr std::size_t kSegmentDigits = 16;
constexpr std::size_t kChecksumSize = 4;

std::uint32_t record_checksum(std::string_view after_checksum, Position position) {
  return static_cast<std::uint32_t>(stable_hash(after_checksum, position));
}

}  // namespace

std::string journal_folder(const std::string& state_folder) { return state_folder + "/journal"; }

std::string segment_path(const std::string& state_folder, Position first) {
  return fmt::format("{}/{:016x}{}", journal_folder(state_folder), first, kSegmentSuffix);
}

std::optional<Position> position_in_name(std::string_view name, std::string_view suffix) {
  if (name.size() != kSegmentDigits + suffix.size() || !name.ends_with(suffix)) {
    return std::nullopt;
  }
  return parse_digits<Position>(name.substr(0, kSegmentDigits), 16);
}

Result<std::vector<Segment>> list_segments(FileSystem& files, const std::string& state_folder) {
  const Result<std::vector<FileInfo>> listed = files.list(journal_folder(state_folder));
  if (!listed) {
    return listed.error();
  }
  std::vector<Segment> segments;
  for (const FileInfo& file : *listed) {
    if (const std::optional<Position> first = position_in_name(file.name, kSegmentSuffix)) {
      segments.push_back({*first, file.size});
    }
  }
  return segments;
}

void append_record(std::string& out, const JournalRecord& record) {
  const std::size_t start = out.size();
  ByteWriter writer(out);
  writer.u32(0);
  writer.i64(record.stamp.steady);
  writer.i64(record.stamp.wall);
  writer.text(record.body);
  const std::uint32_t checksum =
      record_checksum(std::string_view(out).substr(start + kChecksumSize), record.position);
  std::memcpy(&out[start], &checksum, kChecksumSize);
}

Status write_segment(FileSystem& files, const std::string& state_folder, Position first,
                     std::string_view bytes) {
  return write_whole_file(files, journal_folder(state_folder), segment_path(state_folder, first),
                          bytes);
}

SegmentParser::SegmentParser(std::string_view bytes, Position first) : position_(first) {
  if (bytes.starts_with(kSegmentHeader)) {
    bytes_ = bytes;
    offset_ = kSegmentHeader.size();
  } else {
    damaged_ = !kSegmentHeader.starts_with(bytes);
  }
}

std::optional<JournalRecord> SegmentParser::next() {
  const std::string_view rest = bytes_.substr(offset_);
  ByteReader reader(rest);
  const std::uint32_t checksum = reader.u32();
  const JournalRecord record{position_, {reader.i64(), reader.i64()}, reader.text()};
  if (!reader.ok()) {
    return std::nullopt;
  }
  const std::size_t size = kRecordOverhead + record.body.size();
  if (checksum != record_checksum(rest.substr(kChecksumSize, size - kChecksumSize), position_)) {
    damaged_ = true;
    return std::nullopt;
  }
  offset_ += size;
  ++position_;
  return record;
}

}  // namespace weir::store
