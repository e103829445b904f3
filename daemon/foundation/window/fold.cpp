#include "window/fold.h"

#include <algorithm>
#include <bit>

namespace weir::window {

void Fold::sum_up(const Slices& slices, const Range& range, std::byte* scratch,
                  std::span<const std::byte*> totals) {
  if (!format_.columns(Path::kInvert).empty()) {
    move_running(slices, range);
  }
  const std::byte* front = nullptr;
  if (!format_.columns(Path::kStacks).empty()) {
    move_stacks(slices, range);
    front = before_pivot(slices, pivot_ - range.first);
  }
  auto total = totals.begin();
  for (const Column& column : format_.columns()) {
    *total++ = column.path == Path::kInvert ? rows_[kRunningRow] : scratch;
    if (column.path == Path::kStacks) {
      column.join(scratch, front, rows_[kRunningRow]);
    } else if (column.path == Path::kRefold) {
      column.clear(scratch);
      slices.fold(column, range, scratch);
    }
  }
}

void Fold::move_running(const Slices& slices, const Range& range) {
  std::byte* running = rows_[kRunningRow];
  if (range.first < running_.first || range.first >= running_.end || range.end < running_.end ||
      running_.empty()) {
    for_columns(Path::kInvert, [&](const Column& column) { column.clear(running); });
    running_ = {range.first, range.first};
  }
  drop_from_running(slices, range.first);
  for_columns(Path::kInvert, [&](const Column& column) {
    slices.fold(column, {running_.end, range.end}, running);
  });
  running_.end = range.end;
}

void Fold::drop_from_running(const Slices& slices, SliceId first) {
  for (; running_.first < std::min(first, running_.end); ++running_.first) {
    for_columns(Path::kInvert, [&](const Column& column) {
      column.function->invert(rows_[kRunningRow] + column.offset,
                              slices.row(running_.first) + column.offset);
    });
  }
}

void Fold::move_stacks(const Slices& slices, const Range& range) {
  const auto differing = static_cast<std::uint64_t>(range.first ^ range.end);
  const SliceId pivot = range.end & -static_cast<SliceId>(std::bit_floor(differing));
  if (pivot != pivot_ || range.end < stacked_end_) {
    for_columns(Path::kStacks, [&](const Column& column) { column.clear(rows_[kRunningRow]); });
    pivot_ = pivot;
    stacked_end_ = pivot;
    blocks_ = 0;
    filled_ = 0;
  }
  for_columns(Path::kStacks, [&](const Column& column) {
    slices.fold(column, {stacked_end_, range.end}, rows_[kRunningRow]);
  });
  stacked_end_ = range.end;
}

const std::byte* Fold::before_pivot(const Slices& slices, std::int64_t depth) {
  const std::int64_t block = (depth - 1) / kBlock;
  const std::int64_t wanted = depth - (block * kBlock);
  if (block == block_ && wanted <= filled_) {
    return rows_[kSliceRows + wanted - 1];
  }
  rows_.grow(static_cast<std::size_t>(kBlockRows + block + 1));
  while (blocks_ < block) {
    add_block(slices);
  }
  const std::byte* later = rows_[kBlockRows + block];
  for (filled_ = 0; filled_ < wanted; ++filled_) {
    std::byte* total = rows_[kSliceRows + filled_];
    const std::byte* slice = slices.row(pivot_ - (block * kBlock) - filled_ - 1);
    for_columns(Path::kStacks, [&](const Column& column) { column.join(total, slice, later); });
    later = total;
  }
  block_ = block;
  return later;
}

void Fold::add_block(const Slices& slices) {
  std::byte* total = rows_[kBlockRows + blocks_ + 1];
  const SliceId end = pivot_ - (blocks_ * kBlock);
  for_columns(Path::kStacks, [&](const Column& column) {
    column.clear(total);
    slices.fold(column, {end - kBlock, end}, total);
    column.combine(total, rows_[kBlockRows + blocks_]);
  });
  ++blocks_;
}

}  // namespace weir::window
