// What a snapshot holds: rows of opaque bytes under opaque names, packed into chunks.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::store {

// Whose row it is. The values are part of the stored format.
enum class Section : std::uint8_t {
  kEngine = 'e',
  kOutbox = 'o',
  kRedelivery = 'r',
  kService = 's',
};

struct Row {
  Section section = Section::kEngine;
  std::string_view name;
  std::optional<std::string_view> bytes;  // None erases the row.
};

// A list of changes, of which the last for each name counts.
//
// The rows of many keys would take as much memory as the keys do, but are much alike. So in a long
// list, the chunks that have only the engine's rows are kept compressed.
class Rows {
 public:
  void add(const Row& row);
  // A row of the engine lasts only for its visit, and any other until the next `add`.
  void for_each(const std::function<void(const Row&)>& visit) const;

  std::size_t chunk_count() const { return chunks_.size(); }
  // Each holds whole rows.
  std::string chunk(std::size_t index) const;
  std::uint64_t size() const { return size_; }

 private:
  struct Chunk {
    std::string bytes;
    bool has_only_engine_rows = true;
    bool compressed = false;
  };

  void begin_chunk(std::size_t capacity);

  std::vector<Chunk> chunks_;
  std::uint64_t size_ = 0;
};

// The rows borrow from the chunk. Nothing if it is damaged.
std::optional<std::vector<Row>> parse_chunk(std::string_view chunk);

}  // namespace weir::store
