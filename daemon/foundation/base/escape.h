// Characters beyond ASCII that do not show, but change what a reader sees: the C1 controls steer a
// terminal, U+2028 and U+2029 end a line, and direction marks such as U+202E turn it round.
#pragma once

#include <string>
#include <string_view>

namespace weir {

// Writes each of them as in JSON, `\u202e`, so JSON keeps its meaning. Other bytes stay as they
// are.
std::string escape_invisible(std::string_view text);

}  // namespace weir
