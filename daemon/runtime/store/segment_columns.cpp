#include "store/segment_columns.h"

#include <utility>

#include "base/bytes.h"

namespace weir::store {
namespace {

constexpr unsigned kVarintBits = 7;
constexpr unsigned kVarintMore = 1U << kVarintBits;

void append_varint(std::string& out, std::uint64_t number) {
  for (; number >= kVarintMore; number >>= kVarintBits) {
    out.push_back(static_cast<char>(number | kVarintMore));
  }
  out.push_back(static_cast<char>(number));
}

std::optional<std::uint64_t> take_varint(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += kVarintBits) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= std::uint64_t{byte % kVarintMore} << shift;
    if (byte < kVarintMore) {
      return number;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string to_columns(std::string_view segment, Position first) {
  std::string steady_steps;
  std::string offset_steps;
  std::string sizes;
  std::string columns;
  columns.reserve(segment.size());
  std::uint64_t last_steady = 0;
  std::uint64_t last_offset = 0;
  SegmentParser parser(segment, first);
  while (const std::optional<JournalRecord> record = parser.next()) {
    const auto steady = static_cast<std::uint64_t>(record->stamp.steady);
    const std::uint64_t offset = static_cast<std::uint64_t>(record->stamp.wall) - steady;
    append_varint(steady_steps, steady - std::exchange(last_steady, steady));
    append_varint(offset_steps, offset - std::exchange(last_offset, offset));
    append_varint(sizes, record->body.size());
    columns += record->body;
  }
  std::string numbers;
  ByteWriter writer(numbers);
  writer.text(steady_steps);
  writer.text(offset_steps);
  writer.text(sizes);
  columns.insert(0, numbers);
  return columns;
}

ColumnParser::ColumnParser(std::string_view columns, Position first) : position_(first) {
  ByteReader reader(columns);
  steady_steps_ = reader.text();
  offset_steps_ = reader.text();
  sizes_ = reader.text();
  bodies_ = reader.rest();
}

std::optional<JournalRecord> ColumnParser::next() {
  const std::optional<std::uint64_t> steady_step = take_varint(steady_steps_);
  const std::optional<std::uint64_t> offset_step = take_varint(offset_steps_);
  const std::optional<std::uint64_t> size = take_varint(sizes_);
  if (!steady_step || !offset_step || !size || *size > bodies_.size()) {
    sizes_ = {};
    return std::nullopt;
  }
  steady_ += *steady_step;
  offset_ += *offset_step;
  const std::string_view body = bodies_.substr(0, static_cast<std::size_t>(*size));
  bodies_.remove_prefix(body.size());
  return JournalRecord{
      position_++, {static_cast<Time>(steady_), static_cast<Time>(steady_ + offset_)}, body};
}

}  // namespace weir::store
