// Conditions, alarms, switches and drops in plain words.
#pragma once

#include <string>
#include <string_view>

#include "base/drop.h"
#include "base/value.h"
#include "expr/condition_listener.h"

namespace weir::explain {

// "`avg_temp > -15` is true: -12.5 > -15"
std::string finding_text(const expr::Finding& finding);

// What follows an alert's name, from what Alarm::describe wrote: "is pending, and ...".
std::string alarm_text(Value alarm);

// What follows "the switch", from its state as `weir state` shows it: "is on since ...".
std::string switch_text(Value state);

// "dropped as late: ...". `cause` may be empty.
std::string drop_text(Drop reason, std::string_view cause);

}  // namespace weir::explain
