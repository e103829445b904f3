#include "store/rows.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/check.h"

namespace weir::store {
namespace {

// Large enough to fill SQLite's pages, and small enough to come from the ordinary heap.
constexpr std::size_t kChunkSize = std::size_t{64} << 10;
constexpr std::size_t kRowOverhead = 10;

}  // namespace

void Rows::add(const Row& row) {
  const std::string_view bytes = row.bytes.value_or("");
  const std::size_t size = kRowOverhead + row.name.size() + bytes.size();
  if (chunks_.empty() || chunks_.back().size() + size > kChunkSize) {
    chunks_.emplace_back().reserve(std::max(size, kChunkSize));
  }
  ByteWriter writer(chunks_.back());
  writer.u8(static_cast<std::uint8_t>(row.section));
  writer.text(row.name);
  writer.flag(row.bytes.has_value());
  writer.text(bytes);
  size_ += size;
}

void Rows::for_each(const std::function<void(const Row&)>& visit) const {
  for (const std::string& chunk : chunks_) {
    const std::optional<std::vector<Row>> rows = parse_chunk(chunk);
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
