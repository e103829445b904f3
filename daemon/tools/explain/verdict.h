// The conclusions that `why` draws from a digest of the trace, as sentences.
#pragma once

#include <string>
#include <vector>

#include "explain/past.h"
#include "explain/trace_digest.h"

namespace weir::explain {

// `alarm` is as Alarm::describe wrote it, or null if the key does not exist.
std::vector<std::string> reasons_for(const plan::Alert& alert, Value alarm,
                                     const TraceDigest& digest);

std::vector<std::string> reasons_for_switch(const TraceDigest& digest);

// What is amiss on the way to the alerts: missing fields, steps that pass nothing, and drops.
std::vector<std::string> obstacles(const TraceDigest& digest);

// How far back the answer sees, and how well.
std::vector<std::string> horizon(const Relived& past, Time since);

}  // namespace weir::explain
