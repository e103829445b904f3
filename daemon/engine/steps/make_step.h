// Makes the running form of each kind of step. The plan, and all that the surroundings refer to or
// give, must outlive the step.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "plan/plan.h"
#include "steps/alert.h"
#include "steps/step.h"

namespace weir::steps {

struct Surroundings {
  const plan::Pipeline& pipeline;
  const Layout& input;
  // The pointer that this refers to is replaced when the table changes, and may be null.
  std::function<const std::shared_ptr<const plan::TableRows>&(std::size_t table)> rows_of;
  // Registers the alerts with the engine, and gives a link for each.
  std::function<std::vector<AlertLink*>(const plan::Alerts& alerts)> links_of;
  bool shares_windows = false;  // Other pipelines have the same; see engine/sharing.h.
};

std::unique_ptr<Step> make_step(const plan::Where& plan, const Surroundings& around);
std::unique_ptr<Step> make_step(const plan::Set& plan, const Surroundings& around);
std::unique_ptr<Step> make_step(const plan::Select& plan, const Surroundings& around);
std::unique_ptr<Step> make_step(const plan::Throttle& plan, const Surroundings& around);
std::unique_ptr<Step> make_step(const plan::Aggregate& plan, const Surroundings& around);
std::unique_ptr<Step> make_step(const plan::Join& plan, const Surroundings& around);
std::unique_ptr<Step> make_step(const plan::Lookup& plan, const Surroundings& around);
std::unique_ptr<Step> make_step(const plan::Pattern& plan, const Surroundings& around);
std::unique_ptr<Step> make_step(const plan::Alerts& plan, const Surroundings& around);
std::unique_ptr<Step> make_step(const plan::Switch& plan, const Surroundings& around);

}  // namespace weir::steps
