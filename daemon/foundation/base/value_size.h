// How large a value is, for limits that users can relate to their payloads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/value.h"

namespace weir {

// About the length of the value as JSON. A part that occurs twice counts twice. It stops counting
// once the answer is above `enough`, so the work is bounded by that too.
std::size_t size_as_json(Value value, std::size_t enough = SIZE_MAX);

// The same for a member of a map, with its name.
std::size_t size_as_json(const Member& member, std::size_t enough = SIZE_MAX);

}  // namespace weir
