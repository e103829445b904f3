// The configuration that a reload would load, handed to the client of a dry run. Only the daemon
// has the environment and the rights with which to read it, and only a client can run its tests and
// the journal at no cost to the alarms. Like a saved configuration, it holds no secrets.
#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "base/value.h"
#include "config/load.h"

namespace weir::control {

// `loaded` must have a plan, with the rows of its tables.
std::string candidate_json(const config::Loaded& loaded);
Result<std::shared_ptr<const plan::Plan>> read_candidate(Value candidate,
                                                         const std::string& state_folder);

}  // namespace weir::control
