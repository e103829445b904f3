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

#include "base/bytes.h"
#include "window/caller.h"
#include "window/design.h"
#include "window/slices.h"
#include "window/window.h"

namespace weir::window {

class Slicer {
 public:
  // The design must outlive the slicer.
  explicit Slicer(const Design& design) : slices_(design), windows_(make_windows(design)) {}

  // Takes a record that falls in a slice already cut and has no other effect, as most do. If it
  // returns false it has done nothing, and `take` must follow.
  bool take_quickly(const Input& input) {
    const Design& design = slices_.design();
    const Moment moment = input.moment - skew_;
    if (moment < cached_span_.start) [[unlikely]] {
      return cached_span_.start != Moment::never() && take_behind(moment, input.arguments);
    }
    if (moment >= cached_span_.end ||
        (design.watches() && !windows_->absorb(moment, input.arguments))) [[unlikely]] {
      return false;
    }
    newest_ = std::max(newest_, moment);
    slices_.lift(cached_row_, input.arguments, design.options().ordered ? newest_ : moment);
    return true;
  }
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

  // Lets `take_quickly` add records to this slice, unless one could still change its flags.
  void cache_slice(SliceId id);
  // Does what `take_quickly` does, for a record that is older than that slice.
  bool take_behind(Moment moment, const Value* arguments);
  // The slice for a record, which is cut or stretched if need be.
  SliceId slice_for(Moment moment, KeyView& view);
  SliceId cut(SliceId next, Moment moment, KeyView& view);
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
