// How a job reaches the history and the alarm log.
#pragma once

#include <string>

#include "report/archive.h"

namespace weir::console {

// With what the daemon, or else its saved state, has yet to store.
Result<report::Archive> open_archive(const std::string& state_folder,
                                     control::UnstoredParts parts = {});

}  // namespace weir::console
