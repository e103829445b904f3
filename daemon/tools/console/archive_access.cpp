#include "console/archive_access.h"

#include "explain/past.h"

namespace weir::console {

Result<report::Archive> open_archive(const std::string& state_folder,
                                     control::UnstoredParts parts) {
  const control::Answer unstored =
      explain::ask_or_recall(state_folder, report::Archive::request(parts));
  if (!unstored) {
    return Error{unstored.error().message};
  }
  return report::Archive::open(state_folder, (*unstored)["result"]);
}

}  // namespace weir::console
