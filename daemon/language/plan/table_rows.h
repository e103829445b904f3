// A table's rows, kept in their stored form and found by key. Keys are compared as text.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/result.h"
#include "base/value.h"

namespace weir::plan {

class TableRows {
 public:
  // A table passes through the journal and the engine's queue as one input.
  static constexpr std::size_t kMostBytes = std::size_t{12} << 20;

  // Makes an empty table. Fails if a column is repeated, or one of `key` is not among them.
  static Result<TableRows> with_columns(std::vector<std::string> columns,
                                        std::span<const std::string> key);
  // Reads what `bytes` gave. Fails if that is damaged.
  static Result<TableRows> decode(std::string_view bytes, std::span<const std::string> key);

  // Takes a cell for each column. Fails if the key is incomplete or taken, or the table is full.
  Status add(std::span<const Value> cells);

  std::span<const std::string> columns() const { return columns_; }
  std::size_t size() const { return offsets_.size(); }
  std::string_view bytes() const { return bytes_; }

  // Each gives a map that borrows from the table and the arena; `find` gives null for no row.
  Value row(std::size_t index, Arena& arena) const;
  Value find(std::span<const Value> key, Arena& arena) const;

 private:
  std::vector<std::string> columns_;
  std::vector<std::size_t> key_;
  std::string bytes_;
  std::vector<std::uint32_t> offsets_;
  absl::flat_hash_map<std::string, std::uint32_t> index_;
};

}  // namespace weir::plan
