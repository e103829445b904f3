// Turns the host's two clocks into stamps: steady time carries on from the last run, and
// `wall - steady` stays exactly the same until the wall clock is really stepped.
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
  // Carries on from another node's time. Not during a `stamp`.
  void set(Stamp now);

 private:
  host::Host& host_;
  std::atomic<Time> steady_origin_ = 0;
  Duration wall_offset_ = 0;
};

}  // namespace weir::input
