// What the commands that read the history share.
#pragma once

#include "cli/command.h"
#include "report/archive.h"

namespace weir::cli {

// With no daemon it takes the saved state, and failing that the file alone. It says on standard
// error what is missing.
Result<report::Archive> open_archive(const Arguments& arguments, control::UnstoredParts parts = {});

}  // namespace weir::cli
