// The outputs of a plan, wherever they stand. `plan` may be const or not.
#pragma once

#include <algorithm>

#include "plan/plan.h"

namespace weir::plan {

template <typename AnyPlan, typename Visit>
void for_each_output(AnyPlan& plan, const Visit& visit) {
  for (auto& source : plan.sources) {
    std::ranges::for_each(source.rejects, visit);
  }
  for (auto& pipeline : plan.pipelines) {
    std::ranges::for_each(pipeline.outputs, visit);
    std::ranges::for_each(pipeline.rejects, visit);
  }
  for (auto& contact : plan.contacts) {
    std::ranges::for_each(contact.outputs, visit);
  }
}

// Calls `visit` with the destination of each output that a plugin delivers.
template <typename AnyPlan, typename Visit>
void for_each_destination(AnyPlan& plan, const Visit& visit) {
  for_each_output(plan, [&](auto& output) {
    if (auto* to = std::get_if<PluginOutput>(&output.to)) {
      visit(to->destination);
    }
  });
}

}  // namespace weir::plan
