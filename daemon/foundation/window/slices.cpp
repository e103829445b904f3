#include "window/slices.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

#include "window/fold.h"

namespace weir::window {
namespace {

// A ring of up to this many is never worth shrinking.
constexpr std::uint32_t kSmallRing = 32;
constexpr std::uint32_t kSlicesFetchedAhead = 4;
// A row that owned more than this does not keep it for the next slice.
constexpr std::size_t kSpareOwnedBytes = 1024;

}  // namespace

Slices::Slices(const Design& design)
    : design_(design), stride_(static_cast<std::uint32_t>(design.slice_bytes())) {
  if (const RowFormat& format = design.format(); format.arguments() == 1 && !format.owns()) {
    only_ = format.columns().front().function.get();
  }
}

Slices::~Slices() {
  if (design_.format().owns()) {
    for (std::size_t i = 0; i < capacity_; ++i) {
      design_.format().destroy(place(i));
    }
  }
}

// Requires that the first slice starts before `moment`, and that the last does not.
[[gnu::noinline]] SliceId Slices::search(Moment moment) const {
  const auto at = static_cast<std::size_t>(bisect(first_, moment) - place(0)) / stride_;
  return first_ + static_cast<SliceId>((at < head_ ? at + capacity_ : at) - head_) + 1;
}

std::byte* Slices::bisect(SliceId from, Moment moment) const {
  // The ring is two runs of memory, and the answer is in one of them.
  const std::size_t first = index(from);
  auto count = static_cast<std::size_t>(end() - from);
  std::byte* at = place(first);
  if (const std::size_t unwrapped = capacity_ - first; unwrapped < count) {
    const bool is_wrapped = start_at(0) < moment;
    at = is_wrapped ? place(0) : at;
    count = is_wrapped ? count - unwrapped : unwrapped;
  }
  // The first step leaves a power of two. None branches, which would be mispredicted half the time.
  const auto step = [&, stride = stride_](std::size_t bytes) {
    at = slice_of(at + bytes, stride).start.get() < moment ? at + bytes : at;
  };
  const std::size_t left = std::bit_floor(count);
  step((count - left) * stride_);
  for (std::size_t bytes = left * stride_; bytes > stride_;) {
    bytes /= 2;
    step(bytes);
  }
  return at;
}

std::byte* Slices::recent_row(Moment moment) {
  while (recent_ < size_ && start(end() - static_cast<SliceId>(recent_)) > moment) {
    recent_ *= 2;
  }
  if (recent_ >= size_ && (empty() || start_at(head_) > moment)) {
    return nullptr;
  }
  const auto count = static_cast<SliceId>(std::min<std::size_t>(recent_, size_));
  return bisect(end() - count, Moment::from_bits(moment.bits() + 1));
}

[[gnu::noinline]] void Slices::reallocate(std::uint32_t capacity) {
  const RowFormat& format = design_.format();
  const std::size_t stride = stride_;
  auto block = std::make_unique<std::byte[]>(capacity * stride);  // NOLINT(*-avoid-c-arrays)
  for (std::uint32_t i = 0; i < capacity_; ++i) {
    if (i < capacity) {
      std::memcpy(block.get() + (i * stride), row(first_ + i), stride);
    } else {
      format.destroy(row(first_ + i));
    }
  }
  for (std::uint32_t i = capacity_; i < capacity; ++i) {
    format.create(block.get() + (i * stride));
    new (block.get() + ((i + 1) * stride) - sizeof(Slice)) Slice;
  }
  block_ = std::move(block);
  capacity_ = capacity;
  head_ = 0;
  last_row_ = empty() ? nullptr : place(size_ - 1);
}

// Stops at what the windows are known to need, and goes past it in smaller steps.
void Slices::grow() {
  const std::uint64_t needed = design_.most_slices();
  const std::uint64_t wanted = size_ < needed ? std::min(needed, (std::uint64_t{size_} * 2) + 1)
                                              : std::uint64_t{size_} + (size_ / 8) + 1;
  reallocate(static_cast<std::uint32_t>(wanted));
}

std::byte* Slices::insert(SliceId id, const Span& span) {
  if (size_ == capacity_) [[unlikely]] {
    grow();
  }
  const RowFormat& format = design_.format();
  last_row_ = row(end());
  std::byte* added = last_row_;
  for (SliceId later = end(); later > id; --later) {
    std::swap_ranges(added, added + stride_, row(later - 1));
    added = row(later - 1);
  }
  ++size_;
  format.clear(added);
  if (format.continues() && id > first_) {
    format.follow(added, row(id - 1));
  }
  if (format.owns()) {
    owned_bytes_ += format.owned_bytes(added);
  }
  Slice& slice = header(added);
  slice.start.set(span.start);
  slice.end.set(span.end);
  slice.flags = 0;
  return added;
}

[[gnu::noinline]] void Slices::release_owned(SliceId end) {
  const RowFormat& format = design_.format();
  for (SliceId each = first_; each < end; ++each) {
    const std::size_t owned = format.owned_bytes(row(each));
    owned_bytes_ -= owned;
    if (owned > kSpareOwnedBytes) {
      format.destroy(row(each));
      format.create(row(each));
    }
  }
}

void Slices::evict_before(SliceId id) {
  if (design_.format().owns()) {
    release_owned(id);
  }
  head_ = static_cast<std::uint32_t>(index(id));
  size_ -= static_cast<std::uint32_t>(id - first_);
  first_ = id;
  // With many keys, the slices that are next to leave have long left the cache.
  if (size_ > kSlicesFetchedAhead) {
    __builtin_prefetch(row(first_ + kSlicesFetchedAhead));
  }
  if (capacity_ > kSmallRing && size_ < capacity_ / 8) [[unlikely]] {
    reallocate((2 * size_) + 1);
  }
}

void Slices::merge_before(SliceId end) {
  const RowFormat& format = design_.format();
  owned_bytes_ -= format.owned_bytes(row(first_));
  for (const Column& column : format.columns()) {
    fold(column, {first_ + 1, end}, row(first_));
  }
  owned_bytes_ += format.owned_bytes(row(first_));

  Slice& merged = (*this)[first_];
  for (SliceId id = first_ + 1; id < end; ++id) {
    merged.flags |= (*this)[id].flags;
  }
  merged.end = (*this)[end - 1].end;
  std::swap_ranges(row(first_), row(first_) + stride_, row(end - 1));
  evict_before(end - 1);
}

void Slices::trim(Moment edge) {  // NOLINT(readability-make-member-function-const)
  const SliceId after = find(edge);
  if (after > first_) {
    Slice& slice = (*this)[after - 1];
    slice.end.set(std::min(slice.end.get(), edge));
  }
}

[[gnu::noinline]] void Slices::lift_owning(std::byte* row, const Value* arguments, Moment moment) {
  const RowFormat& format = design_.format();
  owned_bytes_ -= format.owned_bytes(row);
  format.lift(row, arguments, moment);
  owned_bytes_ += format.owned_bytes(row);
}

void Slices::fold_many(const Column& column, SliceId from, SliceId to, std::byte* total) const {
  while (from < to) {
    const std::size_t at = index(from);
    const std::size_t count = std::min(static_cast<std::size_t>(to - from), capacity_ - at);
    column.function->combine_all(total + column.offset, place(at) + column.offset, count, stride_);
    from += static_cast<SliceId>(count);
  }
}

std::size_t Slices::bytes() const {
  const std::size_t own = (size_ * design_.slice_bytes()) + owned_bytes_;
  // A fold is a cache and cannot be asked: a restored key has none yet, but must weigh the same.
  const std::size_t folded = (Fold::kFixedRows * design_.format().bytes()) + owned_bytes_;
  return own + (size_ > Fold::kFewSlices ? folded : 0);
}

void Slices::assign(SliceId id, const std::byte* only) {
  if (capacity_ == 0) {
    reallocate(1);
  }
  first_ = id;
  head_ = 0;
  size_ = only == nullptr ? 0 : 1;
  last_row_ = place(0);
  if (only != nullptr) {
    std::memcpy(place(0), only, stride_);
  }
}

void Slices::save(ByteWriter& out) const {
  out.i64(first_);
  out.count(size_);
  for (SliceId id = first_; id < end(); ++id) {
    const Slice& slice = (*this)[id];
    out.moment(slice.start.get());
    out.moment(slice.end.get());
    out.u8(slice.flags);
  }
}

void Slices::restore(ByteReader& in) {
  first_ = read_slice_id(in);
  const std::size_t count = in.count(sizeof(Slice));
  reallocate(static_cast<std::uint32_t>(count));
  Moment previous = Moment::dawn();
  for (std::size_t i = 0; i < count && in.ok(); ++i) {
    const Span span{in.moment(), in.moment()};
    if (!span.start.finite() || span.start < previous || span.end < span.start) {
      in.fail();
      return;
    }
    previous = span.end;
    insert(end(), span);
    (*this)[end() - 1].flags = in.u8() & (Slice::kMarked | Slice::kClosed);
  }
}

void Slices::save_column(const Column& column, ByteWriter& out) const {
  out.count(size_);
  for (SliceId id = first_; id < end(); ++id) {
    column.function->save(row(id) + column.offset, out);
  }
}

void Slices::restore_column(const Column& column, ByteReader& in) {
  if (in.u32() != size_) {
    in.fail();
  }
  for (SliceId id = first_; id < end() && in.ok(); ++id) {
    owned_bytes_ -= design_.format().owned_bytes(row(id));
    column.function->restore(row(id) + column.offset, in);
    owned_bytes_ += design_.format().owned_bytes(row(id));
  }
}

SliceId read_slice_id(ByteReader& in) {
  const SliceId id = in.i64();
  if (id < 0 || id > (SliceId{1} << 60)) {
    in.fail();
    return 0;
  }
  return id;
}

}  // namespace weir::window
