#include "engine/stage.h"

#include <algorithm>
#include <variant>

#include "engine/alert_registry.h"
#include "steps/make_step.h"
#include "steps/ordered.h"
#include "steps/quiet_alerts.h"

namespace weir::engine {

std::vector<Stage> make_stages(Pipeline& pipeline, AlertRegistry& board) {
  const plan::Pipeline& whole = pipeline.plan();
  const World& world = pipeline.world();
  std::vector<Stage> stages;
  std::vector<Fingerprint> ordered_inputs;
  for (const plan::Step& step : whole.steps) {
    const steps::Surroundings around{
        whole, *step.input,
        [&](std::size_t table) -> const Tables::Rows& { return world.tables.rows(table); },
        [&](const plan::Alerts& alerts) { return board.add(alerts, pipeline, stages.size()); },
        world.shared_windows.contains(&step)};
    auto made =
        std::visit([&](const auto& work) { return steps::make_step(work, around); }, step.work);
    if (world.tracer != nullptr) {
      made = make_traced(std::move(made), whole, stages.size(), *world.tracer);
    }
    const steps::Traits traits = made->traits();
    if (traits.ordered) {
      const std::int64_t twins = std::ranges::count(ordered_inputs, step.input_meaning);
      ordered_inputs.push_back(step.input_meaning);
      made = steps::make_ordered(
          std::move(made),
          {*step.input, step.input_meaning.with("order").with(twins), whole.inputs.size()});
    }
    if (const auto* alerts = std::get_if<plan::Alerts>(&step.work);
        alerts != nullptr && whole.inputs.size() == 1 && world.tracer == nullptr) {
      made = steps::make_quiet(std::move(made), *alerts, *step.input);
    }
    stages.push_back({std::move(made), traits, footprint_of(step)});
  }
  return stages;
}

}  // namespace weir::engine
