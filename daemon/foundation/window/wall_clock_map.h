// Slices, holds and gaps live in *inner* time, which a step of the wall clock does not move.
// Windows aligned to the wall find their edges in it through this map.
//
// The map never falls. After a step forward, the edges that were skipped all lie at the step. After
// a step back, it stands still until the wall has caught up, unless it is restarted.
#pragma once

#include <cstddef>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"

namespace weir::window {

class WallClockMap {
 public:
  // The wall's time minus inner time, now.
  Duration skew() const { return eras_.empty() ? 0 : eras_.back().skew; }
  // The inner time of the last step. No record that comes later is put before it.
  Time last_step() const { return eras_.empty() ? kBeginning : eras_.back().from; }

  Time wall(Time inner) const { return eras_.empty() ? inner : stepped_wall(inner); }
  // The first inner time at which `wall` has been reached.
  Time inner(Time wall) const { return eras_.empty() ? wall : stepped_inner(wall); }

  // Slices start between the inner times `oldest` and `newest`, which are before `at`.
  void step(Time at, Duration by, Time oldest, Time newest);
  // Forgets all that came before `at`, so that the wall's times can come again.
  void restart(Time at, Duration by);

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);
  std::size_t bytes() const { return eras_.size() * sizeof(Era); }

 private:
  static constexpr Time kBeginning = kFirstTime - kLongestDuration;

  struct Era {
    Time from = kBeginning;  // Inner.
    Duration skew = 0;
    Time reached = kBeginning;  // What the wall had reached before.
  };

  Time stepped_wall(Time inner) const;
  Time stepped_inner(Time wall) const;

  std::vector<Era> eras_;  // None until the first step.
};

}  // namespace weir::window
