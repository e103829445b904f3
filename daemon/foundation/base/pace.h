// Tells a steady stream, which is cheaper to take in batches, from inputs that are answered at
// once.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/time.h"

namespace weir {

class Pace {
 public:
  // `inputs` have come since the last call.
  bool is_busy(Time now, std::uint64_t inputs) {
    const Duration added = static_cast<Duration>(inputs) * kBusyGap;
    load_ = std::min(std::max<Duration>(load_ - (now - last_), 0) + added, 2 * kBusyLoad);
    last_ = now;
    return inputs > 0 && load_ > kBusyLoad;
  }

 private:
  // Inputs closer together than this add up to load.
  static constexpr Duration kBusyGap = 400;
  static constexpr Duration kBusyLoad = 16 * kBusyGap;

  Duration load_ = 0;
  Time last_ = 0;
};

}  // namespace weir
