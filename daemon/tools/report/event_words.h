// An entry of the alarm log as people read it. Any kind of event will do, also one of a later
// release. Nothing here is made printable.
#pragma once

#include <functional>
#include <string>

#include "base/time.h"
#include "base/value.h"

namespace weir::report {

// The alert, table, policy, pipeline or broker that it is about.
std::string event_subject(Value entry);
std::string event_key(Value entry);
// The rest, but for who and why.
std::string event_details(Value entry, const std::function<std::string(Time)>& time_text);

// To the second, or from an hour on to the minute: `2h5m`.
std::string rounded_length(Duration length);

}  // namespace weir::report
