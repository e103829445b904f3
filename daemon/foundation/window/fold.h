// Sums up the slices of overlapping windows in constant time for each, by reusing earlier work.
//
// A range is split at its *pivot*, the slice number in it with the most trailing zeros. The part
// after the pivot is a running total. The part before it comes from totals made backwards from the
// pivot: one for each block, and one for each slice of the block in use. That is the two-stacks
// algorithm, in a thirtieth of the memory and with the slices left as they are.
//
// How doubles are grouped depends on the range alone. So this is only a cache: it is not saved, and
// dropping it changes no bit of any result.
#pragma once

#include <cstddef>

#include "window/row.h"
#include "window/slices.h"

namespace weir::window {

class Fold {
 public:
  // Up to this many slices, combining them all is as fast.
  static constexpr std::int64_t kFewSlices = 16;
  // It has about this many rows, and one more for each block.
  static constexpr std::size_t kFixedRows = 34;

  explicit Fold(const RowFormat& format) : format_(format), rows_(format, 1) {}

  // Returns the row that has the totals of the inverted columns. `scratch` gets the others.
  const std::byte* sum_up(const Slices& slices, const Range& range, std::byte* scratch);
  // To be called before the slices below `keep` are evicted.
  void release(const Slices& slices, SliceId keep) {
    if (running_.first < keep && !running_.empty()) {
      drop_from_running(slices, keep);
    }
  }
  // To be called when a slice that it has read changes, or gets another number.
  void forget() {
    pivot_ = kNoPivot;
    running_ = {};
  }

 private:
  static constexpr SliceId kNoPivot = -1;
  static constexpr std::int64_t kBlock = 32;
  // The rows are the running totals, one for each slice of a block, then for 0, 1, 2... whole
  // blocks.
  static constexpr std::size_t kRunningRow = 0;
  static constexpr std::size_t kSliceRows = 1;
  static constexpr std::size_t kBlockRows = kSliceRows + kBlock;

  void move_running(const Slices& slices, const Range& range);
  void drop_from_running(const Slices& slices, SliceId first);
  void move_stacks(const Slices& slices, const Range& range, std::byte* total);
  // The total of the `depth` slices before the pivot.
  const std::byte* before_pivot(const Slices& slices, std::int64_t depth);
  const std::byte* fill_block(const Slices& slices, std::int64_t depth);
  void add_block(const Slices& slices);

  template <typename Visit>
  void for_columns(Path path, const Visit& visit) const {
    for (const Column& column : format_.columns(path)) {
      visit(column);
    }
  }

  const RowFormat& format_;
  Rows rows_;
  Range running_;  // What the inverted columns have summed.
  SliceId pivot_ = kNoPivot;
  SliceId stacked_end_ = 0;  // The other columns have summed from the pivot up to here.
  std::int64_t blocks_ = 0;  // How many whole blocks have their total.
  std::int64_t block_ = 0;   // The block in use, and how many of its slices have theirs.
  std::int64_t filled_ = 0;
};

}  // namespace weir::window
