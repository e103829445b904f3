// Results go to standard output; everything else goes to standard error.
#pragma once

#include <string_view>

#include "cli/command.h"

namespace weir::cli {

// Buffered. False once standard output takes no more, so that a long job can stop.
bool print(std::string_view text);
bool flush_output();

// Writes `text` to standard error as it is.
void print_aside(std::string_view text);

// Reports `message` as the reason why a command ends, and returns `code`.
Exit fail(Exit code, std::string_view message);

// Flushes, and gives the program's exit code. A reader that left early, as `head` does, changes
// nothing; output lost in any other way is a failure.
Exit close_output(Exit code);

}  // namespace weir::cli
