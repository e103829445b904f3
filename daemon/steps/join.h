// The step `join`: pairs a key's records with those of another input, by their own times.
#pragma once

#include <memory>

#include "plan/join.h"
#include "steps/step.h"

namespace weir::steps {

// A record is kept until the other side has passed its reach. If that side is silent, it may only
// be lagging, so the record is kept for a minute longer on the key's clock, or for `skew`.
// The plan and the layout must outlive the step.
std::unique_ptr<Step> make_join(const plan::Join& plan, const Layout& layout, Duration skew);

}  // namespace weir::steps
