// The step `throttle`: passes a record, then none until the interval after it. A notice is not
// dropped, since the last one says how things stand: each alarm's latest waits for that moment.
#pragma once

#include <memory>

#include "plan/steps.h"
#include "steps/step.h"

namespace weir::steps {

// The plan and the layout must outlive the step.
std::unique_ptr<Step> make_throttle(const plan::Throttle& plan, const Layout& input);

}  // namespace weir::steps
