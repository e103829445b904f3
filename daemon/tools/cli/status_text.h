// The parts of a status that `status` and `top` both show.
#pragma once

#include <string>

#include "base/value.h"
#include "cli/table.h"

namespace weir::cli {

std::string headline(Value status);
std::string problem_line(Value problem);
Table::Cell raised_cell(Value pipeline);

}  // namespace weir::cli
