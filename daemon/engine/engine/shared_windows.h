// Which pipelines of a plan would keep the same windows. sharing.h says what is done about it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "plan/plan.h"

namespace weir::engine {

// Each aggregate step that may share, with a fingerprint that is equal for those that it may share
// with. Their pipelines read one source, tell time alike, and do the same up to that step.
using SharedWindows = absl::flat_hash_map<const plan::Step*, Fingerprint>;

SharedWindows find_shared_windows(const plan::Plan& plan);

}  // namespace weir::engine
