// Traces and comparisons on a terminal.
#pragma once

#include <string>

#include "base/value.h"

namespace weir::cli {

// Of what explain::write_entry wrote. `coloured` if it goes to standard output.
std::string entry_text(Value entry, bool coloured);

// Of what explain::write_comparison wrote.
std::string comparison_text(Value comparison);

}  // namespace weir::cli
