// What a window sees of its key during one call. Times here are inner: see wall_clock_map.h.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "window/caller.h"
#include "window/fold.h"
#include "window/slices.h"
#include "window/wall_clock_map.h"

namespace weir::window {

// The time that decides a moment's windows: a result that sorts just before T is in those that end
// at T.
constexpr Time time_within(Moment moment) { return (moment.bits() - 1) >> 2; }

constexpr Moment just_after(Moment moment) { return Moment::from_bits(moment.bits() + 1); }

// The first moment that lies outside all the windows that have ended by `moment`.
constexpr Moment on_time_from(Moment moment) { return Moment::at(moment.time()); }

// The first of the times `origin + k * step` that is after `time`.
constexpr Time next_multiple(Time time, Duration step, Time origin) {
  return origin + ((floor_div(time - origin, step) + 1) * step);
}

// One window's result, before its slices are summed up.
struct Pane {
  Range slices;
  Time start = 0;
  Time end = 0;
  Moment moment;
  Flags flags = 0;
  std::uint32_t revision = 0;
  bool of_record = false;
  // The bounds on the wall, where they are not just `start` and `end` moved by the skew.
  bool labelled = false;
  Time wall_start = 0;
  Time wall_end = 0;
};

// The state that few keys need.
struct ExtraState {
  static constexpr Time kAlways = std::numeric_limits<Time>::min();

  WallClockMap wall_map;
  // For each column, the start of the first window that it has seen whole. Empty if all have seen
  // every window, as they have unless a reload added them.
  std::vector<Time> complete_from;
  Moment tick = Moment::dawn();  // Of the next partial results if `ticking`, else of the last.
  bool ticking = false;
  Time input_end = kNever;  // Set once the input has ended.
};

struct KeyView {
  Slices& slices;
  const ExtraState& extra;
  Caller* caller = nullptr;
  Moment clock = Moment::dawn();
  Moment data = Moment::dawn();
  Time steady = 0;
  Time present = kNever;                 // For an open window that is only shown: where it stops.
  Time horizon = kFirstTime;             // A window that ends by this time takes no more records.
  Moment newest = Moment::dawn();        // The moment of the latest record.
  Moment closed_until = Moment::dawn();  // The moment of the latest final result.
  std::size_t window = 0;                // Which of the design's kinds is at work.
  bool replan = false;                   // A window says that its needs may have changed.
  bool review = false;                   // Agendas are to be worked out afresh.
  bool changed = false;                  // A slice was added, or a result emitted.

  const Design& design() const { return slices.design(); }
  const Options& options() const { return design().options(); }
  const WallClockMap& wall_map() const { return extra.wall_map; }

  // Once this clock has passed a window that has no record, only a late one can still fill it.
  Moment vacancy_clock() const { return options().on_arrival ? clock : data; }

  bool reached(const Deadline& due) const {
    return due.clock <= clock || due.data <= data || due.steady <= steady;
  }

  // Whether a value from before these slices still holds at `time`.
  bool holds_into(Range range, Time time) const;
  // Whether a window of these slices has changed since the partial results before `tick`.
  bool has_news(Range range, Moment tick) const;

  // `fold` is the cache of a kind whose windows overlap; it is made when first needed.
  void emit(const Pane& pane, std::unique_ptr<Fold>* fold = nullptr);

 private:
  // The rows that have a window's totals, by the path of the column.
  struct Totals {
    const std::byte* inverted;
    const std::byte* others;
  };

  Totals sum_up(const Range& range, std::unique_ptr<Fold>* fold) const;
  Flags content_flags(Range range) const;
  void blank_incomplete(Time start) const;
};

// How often a window that may be revised has been emitted, and whether it must be again.
struct Emission {
  std::uint32_t count = 0;
  bool owed = false;
  Time not_before = kFirstTime;  // Steady: revisions are a second apart.

  bool ready(Time end, const KeyView& view) const {
    return owed && Moment::before(end) <= view.clock && !throttled(view);
  }
  void schedule(Time end, const KeyView& view, Deadline& due) const;
  void emit(Pane pane, KeyView& view, std::unique_ptr<Fold>* fold = nullptr);

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  bool throttled(const KeyView& view) const {
    return view.steady < not_before && view.extra.input_end == kNever;
  }
};

// Like ByteReader's `time` and `moment`, but these also fail on an infinite value.
Time read_finite_time(ByteReader& in);
Moment read_finite_moment(ByteReader& in);

}  // namespace weir::window
