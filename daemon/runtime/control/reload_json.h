// The result of `reload`.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "plan/plan.h"
#include "service/core.h"

namespace weir::control {

struct ReloadRequest {
  std::shared_ptr<const plan::Plan> plan;
  bool dry_run = false;
  std::string diagnostics;
  std::string candidate;  // For a dry run; see control/candidate.h.
};

// What loading the plan would change. Call it before the reload.
std::string reload_json(const service::Core& core, const ReloadRequest& request);

std::string refused_reload_json(std::string_view diagnostics);

}  // namespace weir::control
