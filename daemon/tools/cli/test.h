// Running a configuration's tests, for `weir test` and a dry run of `weir reload`.
#pragma once

#include <memory>

#include "base/json_writer.h"
#include "plan/plan.h"

namespace weir::cli {

// Prints each result and their count; or, if `json` is given, writes them there as one object. Says
// whether none failed.
bool report_tests(const std::shared_ptr<const plan::Plan>& plan, JsonWriter* json);

}  // namespace weir::cli
