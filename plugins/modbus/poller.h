// Reads a source's devices in rounds, and submits a message for each that answers.
//
// A round starts with the devices that answered last time. The silent ones follow, the one that has
// waited longest first: one in any case, and more while their time-outs fit before the next round.
// So once they are known, any number of dead devices delays the others by one time-out at most.
#pragma once

#include <weir/plugin.hpp>

#include "modbus/source_settings.h"

namespace weir::shipped::modbus {

// Returns when the input is to stop.
void poll_devices(SourceSettings settings, Inlet inlet);

}  // namespace weir::shipped::modbus
