// What `weir modbus` prints.
#pragma once

#include <weir/plugin.h>

#include <string>

namespace weir::shipped::modbus {

// The value at one address in every type and order. `arguments` has the texts `url`, `unit`,
// `timeout` in seconds, and an address under the name of its table. Throws with the cause.
std::string probe_address(const WeirValue& arguments);

}  // namespace weir::shipped::modbus
