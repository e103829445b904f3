// A JSON Schema of the configuration, for editors. It knows keys and kinds of value; only loading
// checks expressions, names and what goes with what.
#pragma once

#include <string>

namespace weir::config {

std::string json_schema();

}  // namespace weir::config
