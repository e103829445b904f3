// What a policy's conditions, its own `where` and those in `to`, depend on beside the notice.
#pragma once

#include <string>

#include "plan/calls.h"
#include "plan/notify.h"

namespace weir::notify {

plan::Calls calls_of(const plan::Policy& policy);

// Its name among the sources and pipelines that are quarantined, which none of those can have.
inline std::string quarantine_name(const plan::Policy& policy) { return "notify " + policy.name; }

}  // namespace weir::notify
