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

std::optional<Position> parse_segment_name(std::string_view name) {
  if (name.size() != kSegmentDigits + kSegmentSuffix.size() || !name.ends_with(kSegmentSuffix)) {
    return std::nullopt;
  }
  return parse_digits<Position>(name.substr(0, kSegmentDigits), 16);
}

}  // namespace

std::string journal_folder(const std::string& state_folder) { return state_folder + "/journal"; }

std::string segment_path(const std::string& state_folder, Position first) {
  return fmt::format("{}/{:016x}{}", journal_folder(state_folder), first, kSegmentSuffix);
}

Result<std::vector<Segment>> list_segments(FileSystem& files, const std::string& state_folder) {
  const Result<std::vector<FileInfo>> listed = files.list(journal_folder(state_folder));
  if (!listed) {
    return listed.error();
  }
  std::vector<Segment> segments;
  for (const FileInfo& file : *listed) {
    if (const std::optional<Position> first = parse_segment_name(file.name)) {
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
  if (Status made = files.make_folder(journal_folder(state_folder)); !made) {
    return made;
  }
  const Result<std::unique_ptr<File>> file = files.open(segment_path(state_folder, first));
  if (!file) {
    return file.error();
  }
  Status status = (*file)->truncate(0);
  status = status ? (*file)->write(0, bytes) : status;
  status = status ? (*file)->sync() : status;
  return status ? files.sync_folder(journal_folder(state_folder)) : status;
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
