// General stream slicing for one key.
//
// Overlapping windows would each have to take every record, or else all records would have to be
// kept. So the stream is cut into *slices* at every edge of every window. A record updates the
// partial aggregates of one slice, and a result combines the slices of its window.
//
// Take the mean of the last hour, every 5 minutes, with a record each second. A record is in 12
// windows, but adds to one sum and one count. A result combines 12 such pairs, not 3,600 values,
// and a slice is dropped once no window needs it. A 15-minute window beside it adds no slice.
//
// The slicer reads no clock. Its caller calls `advance` whenever `due` is reached, and before
// `take`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "window/caller.h"
#include "window/design.h"
#include "window/slices.h"
#include "window/window.h"

namespace weir::window {

// All but the slice of a slicer that has at most one, and nothing unusual in hand.
struct Parked {
  Moment newest;
  Moment closed_until;
  Moment due;
  Time horizon = 0;
  SliceId first = 0;
  Bookmark bookmark{};
};

class Slicer {
 public:
  // The design must outlive the slicer.
  explicit Slicer(const Design& design) : slices_(design), windows_(make_windows(design)) {}

  // Takes a record that falls in a slice already cut and has no other effect, as most do. If it
  // returns false it has done nothing, and `take` must follow.
  [[gnu::always_inline]] bool take_quickly(const Input& input) {
    Moment moment = input.moment - skew_;
    std::byte* row = cached_row_;
    if (moment < cached_span_.start) [[unlikely]] {
      row = moment < behind_from_ ? nullptr : row_behind(moment);
      if (row == nullptr) {
        return false;
      }
    } else if (moment >= cached_span_.end) [[unlikely]] {
      return false;
    }
    if (leeway_ > 0) [[likely]] {
      --leeway_;
    } else if (!windows_->absorb(input.arguments)) {
      return false;
    }
    newest_ = std::max(newest_, moment);
    moment = design().options().ordered ? newest_ : moment;
    slices_.lift(row, input.arguments, moment);
    return true;
  }
  // Asks the processor for the slice that the next record is likely to fall in.
  void prefetch() const { __builtin_prefetch(cached_row_, 1); }
  // Where records come in order, one that does not is taken as of the latest time.
  Admission take(const Input& given, Caller& caller);

  // When `advance` is next needed. It may be too early, but never too late.
  const Deadline& due() const { return due_; }
  // Emits all that is due, in time order.
  void advance(Caller& caller);

  // The wall clock is stepped; `caller` has the clocks from before.
  void shift(Duration step, Caller& caller);
  // The input has ended, and held values end at `end`. Returns how far the clocks must still go.
  Moment finish(Time end, Caller& caller);
  // Until when it has a record in a window not yet emitted, or a value held for a stated time.
  Moment held_until() const;

  // Restoring is `restore`, then `restore_column` or `start_column` for each, then `restored`. If
  // any reader has failed, the slicer is only fit to be destroyed.
  void save(ByteWriter& out) const;
  void save_column(std::size_t column, ByteWriter& out) const;
  void restore(ByteReader& in);
  void restore_column(std::size_t column, ByteReader& in);
  // For a column that was not saved: it gives null for the windows that have begun.
  void start_column(std::size_t column, Caller& caller);
  void restored(Caller& caller);
  // What `save` writes, followed by each column.
  std::string saved() const;

  // Copies its state out, if it can; `row` gets the slice, or is marked as absent.
  bool park(Parked& parked, std::byte* row) const;
  // Becomes the slicer that was parked. It could itself be parked.
  void unpark(const Parked& parked, const std::byte* row);

  const Design& design() const { return slices_.design(); }
  // Emits each window that is next to close, as it stands, and changes nothing.
  void show(Caller& caller) const;
  std::int64_t slice_count() const { return slices_.end() - slices_.first(); }
  // Beyond its own size.
  std::size_t bytes() const;

 private:
  KeyView view_for(Caller& caller) const;
  KeyView view_without_clocks() const;  // With no clocks, and nowhere to emit to.
  ExtraState& extra();
  void set_complete_from(std::size_t column, Time from);

  // Lets `take_quickly` add records to the last slice, unless one could still change its flags.
  void cache_last_slice(const KeyView& view);
  void forget_cached_slice();
  // The row that `take_quickly` may add an older record to, or null.
  std::byte* row_behind(Moment moment);
  // Tells the windows of the records that they have not seen. It changes nothing that can be asked.
  void report_passed() const;
  // The row of the slice for a record, which is cut or stretched if need be.
  std::byte* row_for(Moment moment, KeyView& view);
  // `before` is the row before `next`, or null.
  std::byte* cut(SliceId next, std::byte* before, Moment moment, KeyView& view);
  // Does all that is due, and then drops the slices that are no longer needed.
  void settle(KeyView& view);
  void evict(const WindowNeeds& needs, KeyView& view);
  void compact(const WindowNeeds& needs);
  void set_due(const Deadline& due);
  void review(KeyView& view);

  void start_ticking(Time after);
  bool tick_is_first(const Deadline& due, const KeyView& view) const;
  void tick(KeyView& view);

  // The moments that `take_quickly` accepts, and the row of the slice that they fall in.
  Span cached_span_{Moment::never(), Moment::never()};
  std::byte* cached_row_ = nullptr;
  Moment behind_from_ = Moment::never();  // It looks for a slice for older ones from here on.
  // How many more records the windows need not see, and how many that was when they last heard.
  std::uint32_t leeway_ = 0;
  mutable std::uint32_t reported_leeway_ = 0;
  Duration skew_ = 0;  // A copy of the wall clock map's skew.
  Moment newest_ = Moment::dawn();
  mutable Slices slices_;  // A KeyView refers to them, also in calls that only read.
  std::unique_ptr<Window> windows_;
  Deadline due_;  // On the caller's clocks.
  // No window that ends after this has been closed or emitted, so later records are on time.
  Moment closed_until_ = Moment::dawn();
  // Windows that end by this time may have lost slices, so a longer `lateness` cannot reopen them.
  Time horizon_ = kFirstTime;
  std::unique_ptr<ExtraState> extra_;
};

}  // namespace weir::window
