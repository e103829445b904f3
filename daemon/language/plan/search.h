// Finding the parts of a plan, or of its draft.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "plan/plan.h"

namespace weir::plan {

// The plan whose `pipelines` would have that name: `plan.own` for `$weir`, and else `plan`.
const Plan& holder_of(const Plan& plan, std::string_view pipeline);

// Finds `$weir` too. The error is worded for the user who gave the name.
Result<const Pipeline*> pipeline_named(const Plan& plan, std::string_view name);
// Likewise. It gives the table's position.
Result<std::size_t> table_named(const Plan& plan, std::string_view name);

// Gives no alerts for a step of another kind.
std::span<const Alert> alerts_of(const Step& step);

// Whether the step acts on the latest reading for as long as no other comes.
bool judges_the_present(const Step& step);

// Whether its steps or outputs remember anything of a key.
bool has_keyed_state(const Pipeline& pipeline);

// Searches a draft's sources, tables or pipelines. Gives null if none has the name.
template <typename Draft>
const Draft* draft_named(const std::vector<Draft>& drafts, std::string_view name) {
  const auto found =
      std::ranges::find_if(drafts, [&](const Draft& each) { return each.settings.name == name; });
  return found == drafts.end() ? nullptr : &*found;
}

}  // namespace weir::plan
