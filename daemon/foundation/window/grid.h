// The bounds of windows that are aligned to the wall clock. Windows are numbered so that their
// starts rise with the number, and their ends too.
#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "base/time_zone.h"
#include "window/kinds.h"

namespace weir::window {

using WindowId = std::int64_t;

class Grid {
 public:
  Grid(Duration size, Duration every, Duration offset);
  Grid(CalendarUnit unit, TimeZone zone, Duration offset, CalendarStart starts = {});

  // For a calendar, those of an average window.
  Duration size() const { return size_; }
  Duration every() const { return every_; }

  Time start(WindowId id) const { return unit_ ? local_start(id) : (id * every_) + offset_; }
  Time end(WindowId id) const { return unit_ ? local_start(id + 1) : start(id) + size_; }

  WindowId last_starting_by(Time time) const {
    return unit_ ? local_window(time) : floor_div(time - offset_, every_);
  }
  WindowId first_ending_after(Time time) const {
    return unit_ ? local_window(time) : last_starting_by(time - size_) + 1;
  }

  // The same two, without a division, from a likely answer and from the other's answer.
  WindowId first_ending_after(Time time, WindowId guess) const {
    return !unit_ && end(guess - 1) <= time && time < end(guess) ? guess : first_ending_after(time);
  }
  WindowId last_starting_by(Time time, WindowId first) const {
    return first + overlap_ - (start(first + overlap_) <= time ? 0 : 1);
  }

  // No window outside these has a time that a record can have.
  WindowId lowest() const { return lowest_; }
  WindowId highest() const { return highest_; }

 private:
  void find_limits();
  Time local_start(WindowId id) const;
  WindowId local_window(Time time) const;

  Duration size_;
  Duration every_;
  Duration offset_;
  std::optional<CalendarUnit> unit_;
  TimeZone zone_;
  CalendarStart starts_;
  WindowId overlap_ = 0;  // How many later windows start within one.
  WindowId lowest_ = 0;
  WindowId highest_ = 0;
};

}  // namespace weir::window
