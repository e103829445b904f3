// A state folder's machine, for those who only look. Nothing here changes anything on disk.
#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "host/host.h"
#include "input/machine.h"
#include "store/files.h"

namespace weir::durability {

// As of the last good snapshot. The machine has not `started` if there is none.
Result<std::unique_ptr<input::Machine>> read_last_snapshot(store::FileSystem& files,
                                                           const std::string& state_folder,
                                                           host::Log& log);

// As the next start will find it: the snapshot, then all that the journal holds, and the losses
// that it will report.
Result<std::unique_ptr<input::Machine>> read_saved_state(store::FileSystem& files,
                                                         const std::string& state_folder,
                                                         host::Log& log);

}  // namespace weir::durability
