// Gives each input its stamp: a steady time and a wall time.
//
// Timers need a time that is never stepped, but the monotonic clock starts afresh at each boot, and
// saved timers outlast that. So steady time is the monotonic clock plus an origin, which is chosen
// at each start to carry on from the last run. The wall time is derived from it, so `wall - steady`
// stays exactly the same until the wall clock is really stepped, and the engine can tell a step
// from jitter.
#pragma once

#include <atomic>
#include <optional>

#include "base/time.h"
#include "host/host.h"

namespace weir::input {

class StampClock {
 public:
  // `last` is the last stamp of an earlier run.
  StampClock(host::Host& host, std::optional<Stamp> last);

  // Any thread.
  Time steady() const { return host_.monotonic() + steady_origin_; }
  // One thread at a time.
  Stamp stamp();
  // Carries on from another machine's time. It must not be called during a `stamp`.
  void set(Stamp now);

 private:
  host::Host& host_;
  std::atomic<Time> steady_origin_ = 0;
  Duration wall_offset_ = 0;
};

}  // namespace weir::input
