// The key `amend`, by which a file changes what an earlier file defines. For config/ only.
#pragma once

#include <string_view>

#include "config/keys.h"
#include "config/node.h"
#include "config/report.h"

namespace weir::config {

// Its keys are the sections that can be amended.
extern const Keys kAmendSection;

// Whether `later` replaces only the keys that it has. A contact is its outputs, so it is replaced
// whole, as is anything that is not written as a map.
bool is_amended_by_key(std::string_view section, const Node& earlier, const Node& later);

// Changes or removes the entry of `defined` that `amendment` names, and warns at each place that
// has no effect any more. `defined` holds what has been read of `section` so far.
void amend(Node& defined, std::string_view section, const Node::Entry& amendment,
           Documents& documents, Report& report);

}  // namespace weir::config
