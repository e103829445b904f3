// The built-in aggregates.
#pragma once

#include "base/registry.h"

namespace weir::window {

const Registry::ByName<AggregateFunction>& builtin_aggregates();

}  // namespace weir::window
