// Sources that name a plugin's input in place of `topic`. For config/ only.
//
// Such a source is rewritten before anything else reads it: `http: {...}` becomes
// `topic: $http/NAME/...` and `broker: $inputs`, and the options go to `Plan::inputs`. So the
// compiler, the saved configuration and the console's editor see a source like any other, and none
// of them sees an option.
#pragma once

#include <vector>

#include "config/node.h"
#include "config/report.h"
#include "plan/plan.h"

namespace weir::config {

// The entries of all sources whose key is none of a source's own: an input's kind, if anything.
std::vector<Node::Entry> foreign_source_entries(const Node& root);

// Gives the rewritten tree. It finds the kinds in `settings.plugins`, and fills `settings.inputs`.
const Node& read_inputs(const Node& root, Documents& documents, Report& report,
                        plan::Plan& settings);

}  // namespace weir::config
