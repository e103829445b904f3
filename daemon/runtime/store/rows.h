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
class Rows {
 public:
  void add(const Row& row);
  void for_each(const std::function<void(const Row&)>& visit) const;

  // Each holds whole rows.
  const std::vector<std::string>& chunks() const { return chunks_; }
  std::uint64_t size() const { return size_; }

 private:
  std::vector<std::string> chunks_;
  std::uint64_t size_ = 0;
};

// The rows borrow from the chunk. Nothing if it is damaged.
std::optional<std::vector<Row>> parse_chunk(std::string_view chunk);

}  // namespace weir::store
