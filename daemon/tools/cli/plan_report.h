// A plan as `weir check` prints it. Its tables must have been read. It holds no secret.
#pragma once

#include <string>

#include "plan/plan.h"

namespace weir::cli {

std::string plan_as_text(const plan::Plan& plan);

}  // namespace weir::cli
