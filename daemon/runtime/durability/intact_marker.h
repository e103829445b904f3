// The file `intact`, which says that the state folder holds every input, and what a later run
// concludes from it.
//
// A failing disk cannot record its own failure, but even a full one can remove a file. So the
// marker exists only while nothing would be lost. After a clean stop it is valid for good.
// Otherwise it is valid for the boot that it names, whose page cache has whatever was not synced.
// It also lists what the folder holds, so that a deleted file can be told from one that never
// existed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "durability/recovery.h"
#include "host/host.h"
#include "input/losses.h"
#include "store/folder.h"

namespace weir::durability {

struct IntactMarker {
  static constexpr std::string_view kFile = "intact";
  static constexpr std::string_view kStopped = "stopped";

  std::string boot;  // A boot id, or kStopped.
  bool has_snapshot = false;
  std::optional<store::Position> segment;  // The journal reaches at least into this one.

  std::string text() const;
  static IntactMarker parse(std::string_view text);
};

// The name of the host's flag that revokes the marker of a folder that cannot be written to.
std::string revocation_flag(const store::Folder& folder);

// What is lost, by the evidence of the folder and of a recovery from it. Call it before the folder
// is written to.
std::vector<input::Loss::Kind> find_losses(store::FileSystem& files,
                                           const std::string& state_folder,
                                           const Recovery& recovery);

struct LastRun {
  std::vector<input::Loss::Kind> losses;
  // Also true after a power cut, which may take the last `sync` within the guarantees.
  bool may_have_lost_input = false;
};

// The same for the daemon, which also knows whether the machine has started again.
LastRun examine_last_run(const store::Folder& folder, const Recovery& recovery, host::Host& host);

}  // namespace weir::durability
