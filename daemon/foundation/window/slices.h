// One key's slices, in time order. No window has an edge inside a slice, and no slice is without a
// record. A window takes the slices that *start* within its bounds.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/bytes.h"
#include "window/design.h"
#include "window/unaligned.h"

namespace weir::window {

// A slice's number. Evicting leaves the others' numbers alone; inserting raises those after it.
using SliceId = std::int64_t;

struct Range {
  SliceId first = 0;
  SliceId end = 0;

  bool empty() const { return first == end; }
  std::int64_t size() const { return end - first; }
};

// The moments from `start` up to but not including `end`.
struct Span {
  Moment start = Moment::dawn();
  Moment end = Moment::never();

  bool contains(Moment moment) const { return start <= moment && moment < end; }
  Span within(const Span& other) const {
    return {std::max(start, other.start), std::min(end, other.end)};
  }
};

// A slice's bounds and flags, which are stored at the end of its row.
struct Slice {
  // The numbers are part of the stored format.
  static constexpr std::uint8_t kBelieved = 1;  // Has a record whose time is no guess.
  static constexpr std::uint8_t kChanged = 2;   // Since the last partial results.
  static constexpr std::uint8_t kClosed = 4;    // Takes no more records, whatever their time.

  static constexpr std::uint8_t kAbsent = 0x80;  // Only in a parked row, and never stored.
  // No record can add a flag to a slice that has these.
  static constexpr std::uint8_t kMarked = kChanged | kBelieved;

  Unaligned<Moment> start;
  Unaligned<Moment> end;
  std::uint8_t flags = 0;

  bool has(std::uint8_t flag) const { return (flags & flag) != 0; }
};

inline Slice& slice_of(std::byte* row, std::size_t stride) {
  return *reinterpret_cast<Slice*>(row + stride - sizeof(Slice));
}
inline const Slice& slice_of(const std::byte* row, std::size_t stride) {
  return *reinterpret_cast<const Slice*>(row + stride - sizeof(Slice));
}

// A ring buffer of rows in one allocation. An evicted row keeps a little memory for its next slice.
class Slices {
 public:
  explicit Slices(const Design& design);
  Slices(const Slices&) = delete;
  Slices& operator=(const Slices&) = delete;
  ~Slices();

  const Design& design() const { return design_; }
  bool empty() const { return size_ == 0; }
  SliceId first() const { return first_; }
  SliceId end() const { return first_ + size_; }

  std::byte* row(SliceId id) const { return place(index(id)); }
  Slice& operator[](SliceId id) const { return header(row(id)); }
  Slice& header(std::byte* row) const { return slice_of(row, stride_); }
  // There must be a slice.
  std::byte* last_row() const { return last_row_; }
  Slice& last() const { return header(last_row_); }
  Moment start(SliceId id) const { return (*this)[id].start.get(); }

  // The first slice that starts at or after `moment`. Fastest at either end.
  SliceId find(Moment moment) const {
    if (empty() || moment <= start_at(head_)) {
      return first_;
    }
    if (last().start.get() < moment) {
      return end();
    }
    return moment <= start(first_ + 1) ? first_ + 1 : search(moment);
  }
  // The row of the last slice that starts by `moment`, or null. Fastest near the end.
  std::byte* recent_row(Moment moment);
  Range within(const Span& span) const { return {find(span.start), find(span.end)}; }

  // Adds an empty slice, which becomes `id`, and returns its row. The others may move.
  std::byte* insert(SliceId id, const Span& span);
  void evict_before(SliceId id);
  // Joins all the slices before `end` into the last of them.
  void merge_before(SliceId end);
  // Ends the slice that `edge` lies in there. It must have no record from `edge` on.
  void trim(Moment edge);
  // Makes the next record begin a slice. Only where records come in order.
  void close_last() const {
    if (!empty()) {
      last().flags |= Slice::kClosed;
    }
  }

  void lift(std::byte* row, const Value* arguments, Moment moment) {
    if (only_ != nullptr) {
      if (!arguments->is_null()) {
        only_->lift(row, {arguments, 1}, moment);
      }
    } else if (design_.format().owns()) {
      lift_owning(row, arguments, moment);
    } else {
      design_.format().lift(row, arguments, moment);
    }
  }
  // Combines a column of the slices into that of `total`, in order.
  void fold(const Column& column, const Range& range, std::byte* total) const {
    if (range.size() == 1) {
      column.combine(total, row(range.first));
    } else {
      fold_many(column, range.first, range.end, total);
    }
  }

  // Becomes the slice of this row, or none if it is null. The partials must own no memory.
  void assign(SliceId id, const std::byte* only);

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);
  void save_column(const Column& column, ByteWriter& out) const;
  void restore_column(const Column& column, ByteReader& in);
  // With an estimate for summing them up.
  std::size_t bytes() const;

 private:
  std::size_t index(SliceId id) const {
    const auto index = static_cast<std::size_t>(id - first_) + head_;
    return index < capacity_ ? index : index - capacity_;
  }
  std::byte* place(std::size_t index) const { return block_.get() + (index * stride_); }
  Moment start_at(std::size_t index) const { return header(place(index)).start.get(); }
  SliceId search(Moment moment) const;
  // The row of the last slice that starts before `moment`, which `from` does.
  std::byte* bisect(SliceId from, Moment moment) const;
  void grow();
  void release_owned(SliceId end);
  void fold_many(const Column& column, SliceId from, SliceId to, std::byte* total) const;
  void reallocate(std::uint32_t capacity);
  void lift_owning(std::byte* row, const Value* arguments, Moment moment);

  const Design& design_;
  // Null unless there is one column, which takes one argument and owns nothing, as is usual.
  const AggregateFunction* only_ = nullptr;
  std::unique_ptr<std::byte[]> block_;  // NOLINT(*-avoid-c-arrays): a third the size of a vector.
  std::byte* last_row_ = nullptr;
  SliceId first_ = 0;
  std::uint32_t stride_;
  std::uint32_t head_ = 0;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
  std::size_t owned_bytes_ = 0;
  std::size_t recent_ = 1;  // How many slices back `recent_row` has had to look.
};

// Reads a slice's number, and fails on one that arithmetic could overflow on.
SliceId read_slice_id(ByteReader& in);

}  // namespace weir::window
