#include "window/row.h"

#include <algorithm>
#include <utility>

#include "base/check.h"

namespace weir::window {
namespace {

Path choose_path(const AggregateProperties& properties) {
  if (properties.invertible) {
    return Path::kInvert;
  }
  const bool grows = properties.storage == AggregateProperties::Storage::kGrowing;
  return grows ? Path::kRefold : Path::kStacks;
}

std::size_t round_up(std::size_t bytes, std::size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

}  // namespace

RowFormat::RowFormat(std::span<const Function> functions) {
  for (const Function& function : functions) {
    Column column{.function = function, .properties = function->properties()};
    const AggregateProperties& properties = column.properties;
    check(properties.arguments > 0 && properties.alignment > 0 && 8 % properties.alignment == 0,
          "an aggregate declares impossible properties");
    column.offset = round_up(bytes_, properties.alignment);
    column.first_argument = arguments_;
    column.arguments = properties.arguments;
    column.owns = properties.storage != AggregateProperties::Storage::kInline;
    column.path = choose_path(properties);

    bytes_ = column.offset + properties.partial_bytes;
    arguments_ += properties.arguments;
    alignment_ = std::max(alignment_, properties.alignment);
    owns_ = owns_ || column.owns;
    holds_ = holds_ || properties.holds;
    continues_ = continues_ || properties.continues || properties.holds;
    by_path_[static_cast<std::size_t>(column.path)].push_back(column);
    columns_.push_back(std::move(column));
  }
}

std::size_t RowFormat::stride(std::size_t extra) const {
  return round_up(bytes_ + extra, alignment_);
}

void RowFormat::create(std::byte* row) const {
  for (const Column& column : columns_) {
    column.function->create(row + column.offset);
  }
}

void RowFormat::destroy(std::byte* row) const {
  for (const Column& column : columns_) {
    if (column.owns) {
      column.function->destroy(row + column.offset);
    }
  }
}

void RowFormat::follow(std::byte* row, const std::byte* previous) const {
  for (const Column& column : columns_) {
    column.function->follow(row + column.offset, previous + column.offset);
  }
}

std::size_t RowFormat::owned_bytes(const std::byte* row) const {
  std::size_t bytes = 0;
  for (const Column& column : columns_) {
    bytes += column.owns ? column.function->owned_bytes(row + column.offset) : 0;
  }
  return bytes;
}

Time RowFormat::held_until(const std::byte* row) const {
  Time until = kFirstTime;
  for (const Column& column : columns_) {
    until = std::max(until, column.function->held_until(row + column.offset));
  }
  return until;
}

Rows::Rows(const RowFormat& format, std::size_t count)
    : format_(format), stride_(format.stride(0)) {
  grow(count);
}

Rows::~Rows() {
  for (std::size_t i = 0; i < count_; ++i) {
    format_.destroy((*this)[i]);
  }
}

void Rows::grow(std::size_t count) {
  if (count <= count_) {
    return;
  }
  bytes_.resize(count * stride_);
  for (; count_ < count; ++count_) {
    format_.create((*this)[count_]);
  }
}

}  // namespace weir::window
