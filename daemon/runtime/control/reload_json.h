// The result of `reload`.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "plan/plan.h"
#include "service/core.h"

namespace weir::control {

// What loading `next` would change. Call it before the reload.
std::string reload_json(const service::Core& core, const std::shared_ptr<const plan::Plan>& next,
                        bool dry_run, std::string_view diagnostics);

std::string refused_reload_json(std::string_view diagnostics);

}  // namespace weir::control
