// The daemon's status in Prometheus's text format.
#pragma once

#include <string>

#include "base/value.h"

namespace weir::console {

// `status` is null if the daemon does not answer.
std::string metrics_text(Value status);

}  // namespace weir::console
