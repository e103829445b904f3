#include "store/rows.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/check.h"
#include "store/compression.h"

namespace weir::store {
namespace {

// Large enough to fill SQLite's pages, and small enough to come from the ordinary heap.
constexpr std::size_t kChunkSize = std::size_t{64} << 10;
constexpr std::size_t kRowOverhead = 10;
constexpr std::size_t kUncompressedChunks = 16;

}  // namespace

void Rows::add(const Row& row) {
  const std::string_view bytes = row.bytes.value_or("");
  const std::size_t size = kRowOverhead + row.name.size() + bytes.size();
  if (chunks_.empty() || chunks_.back().bytes.size() + size > kChunkSize) {
    begin_chunk(std::max(size, kChunkSize));
  }
  Chunk& last = chunks_.back();
  last.has_only_engine_rows = last.has_only_engine_rows && row.section == Section::kEngine;
  ByteWriter writer(last.bytes);
  writer.u8(static_cast<std::uint8_t>(row.section));
  writer.text(row.name);
  writer.flag(row.bytes.has_value());
  writer.text(bytes);
  size_ += size;
}

void Rows::begin_chunk(std::size_t capacity) {
  if (chunks_.size() > kUncompressedChunks && chunks_.back().has_only_engine_rows) {
    if (Result<std::string> compressed = compress(chunks_.back().bytes, 0)) {
      compressed->shrink_to_fit();
      chunks_.back().bytes.swap(*compressed);
      chunks_.back().compressed = true;
    }
  }
  chunks_.emplace_back().bytes.reserve(capacity);
}

std::string Rows::chunk(std::size_t index) const {
  const Chunk& held = chunks_[index];
  std::optional<std::string> bytes = held.compressed ? decompress(held.bytes, 0) : held.bytes;
  if (!bytes) {
    bug("a chunk in memory cannot be decompressed");
  }
  return std::move(*bytes);
}

void Rows::for_each(const std::function<void(const Row&)>& visit) const {
  for (std::size_t index = 0; index < chunks_.size(); ++index) {
    const Chunk& held = chunks_[index];
    const std::string expanded = held.compressed ? chunk(index) : std::string();
    const std::optional<std::vector<Row>> rows =
        parse_chunk(held.compressed ? expanded : held.bytes);
    check(rows.has_value(), "rows read back as they were added");
    std::ranges::for_each(*rows, visit);
  }
}

std::optional<std::vector<Row>> parse_chunk(std::string_view chunk) {
  std::vector<Row> rows;
  ByteReader reader(chunk);
  while (!reader.at_end()) {
    Row row{static_cast<Section>(reader.u8()), reader.text()};
    const bool present = reader.flag();
    const std::string_view bytes = reader.text();
    if (present) {
      row.bytes = bytes;
    }
    rows.push_back(row);
  }
  return reader.ok() ? std::optional(std::move(rows)) : std::nullopt;
}

}  // namespace weir::store
