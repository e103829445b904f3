// Judges an alarm's kept records again when something that they depend on has changed.
//
// A refresh acts only on a condition that comes out differently than it last did. So it may be
// asked for too often at no harm, and an old reading cannot undo what later records have done.
#pragma once

#include "steps/alarm_conditions.h"
#include "steps/refresh_timer.h"

namespace weir::steps {

// These say whether `conditions` has changed. The caller then flips the triggers that are due.
bool refresh_settings(AlarmConditions& conditions, const Occasion& occasion, Context& context);
bool refresh_conditions(AlarmConditions& conditions, const Occasion& occasion, Context& context);

}  // namespace weir::steps
