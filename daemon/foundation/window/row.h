// A row holds one partial for each aggregate of a step, side by side. Those are its columns.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/aggregate.h"

namespace weir::window {

using Function = std::shared_ptr<const AggregateFunction>;

// How a column is summed up for windows that overlap and have many slices.
enum class Path : std::uint8_t {
  kInvert,  // A running total, which slices enter and leave.
  kStacks,  // Two stacks: a few combines for each result.
  kRefold,  // All the slices again, since copies of a partial would cost more.
};

struct Column {
  Function function;
  std::size_t offset = 0;  // In the row.
  // Its part of a record's arguments, which lie in the order of the columns.
  std::size_t first_argument = 0;
  std::size_t arguments = 0;
  bool owns = false;  // Its partials own memory.
  Path path = Path::kStacks;
  AggregateProperties properties;

  void clear(std::byte* row) const { function->clear(row + offset); }
  void combine(std::byte* row, const std::byte* later) const {
    function->combine(row + offset, later + offset);
  }
  void join(std::byte* row, const std::byte* earlier, const std::byte* later) const {
    function->join(row + offset, earlier + offset, later + offset);
  }
};

class RowFormat {
 public:
  explicit RowFormat(std::span<const Function> functions);

  std::span<const Column> columns() const { return columns_; }
  std::span<const Column> columns(Path path) const {
    return by_path_[static_cast<std::size_t>(path)];
  }
  std::size_t arguments() const { return arguments_; }
  std::size_t bytes() const { return bytes_; }
  // The distance between rows that are each followed by `extra` bytes.
  std::size_t stride(std::size_t extra) const;
  bool owns() const { return owns_; }
  bool continues() const { return continues_; }
  bool holds() const { return holds_; }

  void create(std::byte* row) const;
  void destroy(std::byte* row) const;
  void clear(std::byte* row) const {
    for (const Column& column : columns_) {
      column.clear(row);
    }
  }
  void follow(std::byte* row, const std::byte* previous) const;
  std::size_t owned_bytes(const std::byte* row) const;
  // The latest that any column's value holds, or kFirstTime.
  Time held_until(const std::byte* row) const;

  void lift(std::byte* row, const Value* arguments, Moment moment) const {
    for (const Column& column : columns_) {
      const Value* own = arguments + column.first_argument;
      if (!own->is_null()) {
        column.function->lift(row + column.offset, {own, column.arguments}, moment);
      }
    }
  }

 private:
  std::vector<Column> columns_;
  std::array<std::vector<Column>, 3> by_path_;
  std::size_t arguments_ = 0;
  std::size_t bytes_ = 0;
  std::size_t alignment_ = 1;
  bool owns_ = false;
  bool continues_ = false;
  bool holds_ = false;
};

// Rows to compute in. The format must outlive them.
class Rows {
 public:
  Rows(const RowFormat& format, std::size_t count);
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  // Adds empty rows until there are `count`. The others may move.
  void grow(std::size_t count);
  std::byte* operator[](std::int64_t index) {
    return bytes_.data() + (static_cast<std::size_t>(index) * stride_);
  }

 private:
  const RowFormat& format_;
  std::size_t stride_;
  std::size_t count_ = 0;
  std::vector<std::byte> bytes_;
};

}  // namespace weir::window
