// The real clocks.
#pragma once

#include "base/time.h"

namespace weir::os {

Time wall_now();
// Its origin means nothing.
Time monotonic_now();
// The timeout for a `poll` that should end at the `monotonic_now` of `deadline`.
int milliseconds_until(Time deadline);

}  // namespace weir::os
