#include "plan/search.h"

#include <optional>
#include <string>

#include "base/suggest.h"
#include "base/text.h"

namespace weir::plan {

Result<const Pipeline*> pipeline_named(const Plan& plan, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Pipeline& pipeline : plan.pipelines) {
    if (pipeline.name == name) {
      return &pipeline;
    }
    names.push_back(pipeline.name);
  }
  const std::optional<std::string_view> near = closest_word(name, names);
  return Error{"there is no pipeline named '" + printable(name) + "'" +
               (near ? "; did you mean '" + std::string(*near) + "'?" : "")};
}

std::span<const Alert> alerts_of(const Step& step) {
  const auto* alerts = std::get_if<Alerts>(&step.work);
  return alerts == nullptr ? std::span<const Alert>() : alerts->alerts;
}

bool has_keyed_state(const Pipeline& pipeline) {
  const auto announces = [](const Output& output) { return !output.discovery_prefix().empty(); };
  return std::ranges::any_of(pipeline.steps, &Step::keeps_state) ||
         std::ranges::any_of(pipeline.outputs, announces);
}

}  // namespace weir::plan
