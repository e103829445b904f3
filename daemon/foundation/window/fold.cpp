#include "window/fold.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace weir::window {

const std::byte* Fold::sum_up(const Slices& slices, const Range& range, std::byte* scratch) {
  if (!format_.columns(Path::kStacks).empty()) {
    move_stacks(slices, range, scratch);
  }
  for (const Column& column : format_.columns(Path::kRefold)) {
    column.clear(scratch);
    slices.fold(column, range, scratch);
  }
  if (format_.columns(Path::kInvert).empty()) {
    return scratch;
  }
  move_running(slices, range);
  return rows_[kRunningRow];
}

[[gnu::noinline]] void Fold::move_running(const Slices& slices, const Range& range) {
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

void Fold::move_stacks(const Slices& slices, const Range& range, std::byte* total) {
  const auto differing = static_cast<std::uint64_t>(range.first ^ range.end);
  const SliceId pivot = range.end & -static_cast<SliceId>(std::bit_floor(differing));
  if (pivot != pivot_ || range.end < stacked_end_) {
    for_columns(Path::kStacks, [&](const Column& column) { column.clear(rows_[kRunningRow]); });
    pivot_ = pivot;
    stacked_end_ = pivot;
    blocks_ = 0;
    filled_ = 0;
  }
  const std::byte* front = before_pivot(slices, pivot - range.first);
  const Range added{std::exchange(stacked_end_, range.end), range.end};
  const std::byte* only = added.size() == 1 ? slices.row(added.first) : nullptr;
  std::byte* running = rows_[kRunningRow];
  for (const Column& column : format_.columns(Path::kStacks)) {
    if (only != nullptr) {
      column.combine(running, only);
    } else {
      slices.fold(column, added, running);
    }
    column.join(total, front, running);
  }
}

const std::byte* Fold::before_pivot(const Slices& slices, std::int64_t depth) {
  const std::int64_t place = depth - 1 - (block_ * kBlock);
  if (place < 0 || place >= filled_) {
    return fill_block(slices, depth);
  }
  // With many keys, the rows for the next results may have left the cache.
  __builtin_prefetch(rows_[kSliceRows + std::max<std::int64_t>(place - 2, 0)]);
  return rows_[kSliceRows + place];
}

[[gnu::noinline]] const std::byte* Fold::fill_block(const Slices& slices, std::int64_t depth) {
  const std::int64_t block = (depth - 1) / kBlock;
  const std::int64_t wanted = depth - (block * kBlock);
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

[[gnu::noinline]] void Fold::add_block(const Slices& slices) {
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
