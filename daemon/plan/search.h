// Finding the parts of a plan, or of its draft.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "plan/plan.h"

namespace weir::plan {

// The error is for whoever gave the name.
Result<const Pipeline*> pipeline_named(const Plan& plan, std::string_view name);

// None unless it is the step `alert`.
std::span<const Alert> alerts_of(const Step& step);

bool keeps_state(const Step& step);
// Whether its steps or outputs remember anything of a key.
bool has_keyed_state(const Pipeline& pipeline);

// Among a draft's sources, tables or pipelines. Null if there is none.
template <typename Draft>
const Draft* draft_named(const std::vector<Draft>& drafts, std::string_view name) {
  const auto found =
      std::ranges::find_if(drafts, [&](const Draft& each) { return each.settings.name == name; });
  return found == drafts.end() ? nullptr : &*found;
}

}  // namespace weir::plan
