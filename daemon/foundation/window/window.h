// One key's state of one kind of window. It says where slices are cut, and which of them to emit
// when; it never reads an aggregate. A list of windows is itself a Window.
//
// A record is *on time* if it is later than every window that has closed or been emitted. Nearly
// all are, and a kind that does not watch records hears of those only through `cell`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>

#include "base/bytes.h"
#include "window/key_view.h"

namespace weir::window {

struct WindowNeeds {
  Deadline due;  // May be too early, but never too late.
  // It needs no slice before `keep`, and those from there to `apart` only as a whole.
  SliceId keep = std::numeric_limits<SliceId>::max();
  SliceId apart = std::numeric_limits<SliceId>::max();
};

// So many records, with moments in this span.
struct Leeway {
  static constexpr std::uint32_t kMostRecords = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t records = 0;
  Span span;
};

// All the state of a window that has nothing unusual in hand. See parked_slicer.h.
using Bookmark = std::array<std::int64_t, 2>;

class Window {
 public:
  Window() = default;
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  virtual ~Window() = default;

  // Most records fall in a slice already cut. A kind that watches them says, after each call, which
  // of those it need not see, and is told before its next call how many have passed it by.
  virtual Leeway leeway(const KeyView& /*view*/) const { return {}; }
  virtual void passed_by(std::uint32_t /*records*/, Moment /*newest*/) {}
  // Asked of such a record if there is no leeway: accounts for it, if that has no other effect.
  virtual bool absorb(const Value* /*arguments*/) { return false; }

  // Any other record is about to be lifted. `judge` is asked unless it is on time; `enter` is told
  // unless it is dropped; and `cell` is asked if no slice contains it.
  virtual Admission judge(Moment /*moment*/, const KeyView& /*view*/) const {
    return Admission::kTaken;
  }
  // This and `cell` set `view.replan` if the needs may have changed.
  virtual void enter(const Input& input, bool on_time, KeyView& view) = 0;
  // The moments around this one that are in just the same windows.
  virtual Span cell(Moment /*moment*/, KeyView& /*view*/) { return {}; }

  // Asked after every change, and before slices are evicted. Changes nothing that is saved.
  virtual WindowNeeds needs(KeyView& view) = 0;
  // Does the earliest thing that is due, if any is.
  virtual void fire(KeyView& view) = 0;
  // Emits a partial result for each open window that has news.
  virtual void preview(Moment /*tick*/, KeyView& /*view*/) {}

  // Whether the wall clock, stepped back to `wall`, is too far behind to wait for.
  virtual bool is_too_far_behind(Time /*wall*/, const KeyView& /*view*/) const { return false; }
  // The wall clock map is about to restart from `wall`: emits what would not survive that.
  virtual void flush(Time /*wall*/, KeyView& /*view*/) {}

  // How far the clock must go for it to emit all that it holds, now that the input has ended.
  virtual Moment finish(KeyView& view) const { return held_until(view); }
  // Until when it has a record in a window not yet emitted.
  virtual Moment held_until(KeyView& view) const = 0;
  // Emits the window that is next to close, as it stands, for people to look at.
  virtual void show(KeyView& view) const = 0;

  // Writes its state there, if that is room enough.
  virtual bool park(Bookmark& /*bookmark*/) const { return false; }
  // Becomes the window that wrote this, whose slices are in place. It could itself be parked.
  virtual void unpark(const Bookmark& /*bookmark*/, const KeyView& /*view*/) {}

  virtual void save(ByteWriter& out) const = 0;
  // The slices have been restored, and whatever is read must be checked against them.
  virtual void restore(ByteReader& in, const KeyView& view) = 0;
  virtual std::size_t bytes() const = 0;
};

// The window of the design's one kind, or the list of them.
std::unique_ptr<Window> make_windows(const Design& design);

}  // namespace weir::window
