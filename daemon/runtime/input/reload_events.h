// What the alarm log says of a reload.
#pragma once

#include "engine/sink.h"
#include "plan/plan.h"

namespace weir::input {

// Logs `reloaded`, and `edited` for each pipeline whose steps differ, so that a limit which is
// written in the configuration also leaves its old and new value.
void log_reload(const plan::Plan& before, const plan::Plan& after, Time wall, engine::Sink& sink);

}  // namespace weir::input
