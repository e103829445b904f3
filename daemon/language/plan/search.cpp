#include "plan/search.h"

#include <optional>
#include <string>

#include "base/suggest.h"
#include "base/text.h"

namespace weir::plan {
namespace {

template <typename Part>
Result<std::size_t> position_of_part(const std::vector<Part>& parts, std::string_view noun,
                                     std::string_view name) {
  std::vector<std::string_view> names;
  for (const Part& part : parts) {
    if (part.name == name) {
      return names.size();
    }
    names.push_back(part.name);
  }
  const std::optional<std::string_view> near = closest_word(name, names);
  return Error{"there is no " + std::string(noun) + " named '" + printable(name) + "'" +
               (near ? "; did you mean '" + std::string(*near) + "'?" : "")};
}

}  // namespace

const Plan& holder_of(const Plan& plan, std::string_view pipeline) {
  return pipeline == kOwnAlert && plan.own ? *plan.own : plan;
}

Result<const Pipeline*> pipeline_named(const Plan& plan, std::string_view name) {
  const std::vector<Pipeline>& pipelines = holder_of(plan, name).pipelines;
  const Result<std::size_t> position = position_of_part(pipelines, "pipeline", name);
  if (!position) {
    return position.error();
  }
  return &pipelines[*position];
}

Result<std::size_t> table_named(const Plan& plan, std::string_view name) {
  return position_of_part(plan.tables, "table", name);
}

std::span<const Alert> alerts_of(const Step& step) {
  const auto* alerts = std::get_if<Alerts>(&step.work);
  return alerts == nullptr ? std::span<const Alert>() : alerts->alerts;
}

bool judges_the_present(const Step& step) {
  return std::holds_alternative<Alerts>(step.work) || std::holds_alternative<Switch>(step.work);
}

bool has_keyed_state(const Pipeline& pipeline) {
  const auto announces = [](const Output& output) { return !output.discovery_prefix().empty(); };
  return std::ranges::any_of(pipeline.steps, &Step::keeps_state) ||
         std::ranges::any_of(pipeline.outputs, announces);
}

}  // namespace weir::plan
