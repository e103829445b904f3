// Compares a payload with what a test expects of it.
#pragma once

#include <optional>
#include <string>

#include "base/value.h"

namespace weir::replay {

// The first way in which `got`, which is called `path`, falls short. A map need only have the
// expected members, null matches an absent one, and doubles may differ in the tenth digit.
std::optional<std::string> mismatch(Value expected, Value got, const std::string& path);

}  // namespace weir::replay
