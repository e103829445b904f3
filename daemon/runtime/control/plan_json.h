// A plan as JSON, for `weir check` and the request `plan`. It holds no secret.
#pragma once

#include "base/json_writer.h"
#include "config/load.h"
#include "plan/plan.h"

namespace weir::control {

// Both write members into an object that is open. The verdict is `valid` and `diagnostics`.
void write_verdict(const config::Loaded& loaded, JsonWriter& json);
void write_plan(const plan::Plan& plan, JsonWriter& json);

}  // namespace weir::control
