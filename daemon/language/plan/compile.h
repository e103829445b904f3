// A draft to a plan: resolves names, orders the pipelines, links their layouts, and makes every
// check that does not depend on how the draft was written.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/registry.h"
#include "plan/draft.h"
#include "plan/plan.h"

namespace weir::plan {

struct Problem {
  draft::Origin origin = 0;
  std::optional<std::size_t> offset;  // Into the origin's text.
  std::string message;
  std::string mend;
  bool warning = false;
};

struct Compiled {
  Plan plan;  // Fit to run only if the draft had no stand-ins and all problems are warnings.
  std::vector<Problem> problems;
};

// The kinds of step are defined with their keys, above this layer, so the caller lends their
// compiler. It gives nothing if it is unclear what records the step would make.
struct StepContext;
using StepCompiler = std::optional<Step> (*)(const draft::Step& step, const StepContext& context);

Compiled compile(const draft::Plan& draft, const Registry& registry, StepCompiler compile_step);

// The mend for a `word` that is none of `known`: the closest of them, or else a list of a few.
std::string suggest_among(std::string_view word, std::span<const std::string_view> known);

}  // namespace weir::plan
