// The plugins that a configuration could use. Finding them loads none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "plugin/manifest.h"

namespace weir::plugin {

struct Candidate {
  std::string path;
  // Which of the listed places gave it; none for the installed folder.
  std::optional<std::size_t> place;
  bool in_folder = true;      // Else the place is the file itself.
  Result<Manifest> manifest;  // Or why it is refused.
};

// `places` are files, or folders whose `*.so` count in the order of their names. The installed
// folder comes last, less any file with the name of an earlier one. Of two plugins that offer one
// name, the later is refused.
std::vector<Candidate> find_plugins(std::span<const std::string> places);

// Found from the program's own path, so an installation can be moved.
std::string installed_folder();

}  // namespace weir::plugin
