// Which parts of a record expressions read, so that a step may keep only those of a large one.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "expr/syntax.h"

namespace weir::plan {

// Member names, outermost first: `body.temp` is {"body", "temp"}. It stands for all below it.
using FieldPath = std::vector<std::string>;
using FieldPaths = std::set<FieldPath>;

void append_paths_read(const expr::Node& node, std::vector<FieldPath>& paths);

// Adds what these reads would take from a notice's `data`. That map may have been renamed or nested
// on its way, so the answer errs towards too much.
void insert_paths_below_data(std::span<const FieldPath> reads, FieldPaths& below);

}  // namespace weir::plan
