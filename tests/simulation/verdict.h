// Holds a scenario that has been played against every promise of docs/reference/durability.md.
#pragma once

#include "simulation/scenario.h"

namespace weir::test {

// Throws Broken. Adds to `tally` what the scenario met, and how much was compared.
void judge(Scenario& scenario, Tally& tally);

}  // namespace weir::test
