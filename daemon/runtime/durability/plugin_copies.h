// Keeps in the state folder a copy of each plugin and model that a recovery may need, so that the
// journal is replayed by what first ran it, whatever has become of the original file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "host/host.h"
#include "plan/plan.h"
#include "store/folder.h"

namespace weir::durability {

class PluginCopies {
 public:
  PluginCopies(const store::Folder& folder, host::Log& log);

  // Call it before `plan` is journalled.
  void keep(const plan::Plan& plan);
  // Once the engine runs `plan`. `snapshots` counts those saved in this run. Returns whether a copy
  // has gone out of use, and so waits for a snapshot.
  bool release_unused(const plan::Plan& plan, std::uint64_t snapshots);
  // Erases the copies that no snapshot needs any more.
  void prune(std::uint64_t snapshots);

 private:
  const store::Folder& folder_;
  host::Log& log_;
  struct Copy {
    bool is_checked = false;                    // Against its original, in this run.
    std::optional<std::uint64_t> unused_since;  // How many snapshots there had been.
  };
  std::map<std::string, Copy> copies_;  // By file name.
};

}  // namespace weir::durability
