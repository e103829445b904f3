#include "cli/archive.h"

#include "base/text.h"
#include "cli/output.h"
#include "cli/remote.h"

namespace weir::cli {

Result<report::Archive> open_archive(const Arguments& arguments, control::UnstoredParts parts) {
  const control::Answer unstored = ask_or_recall(arguments, report::Archive::request(parts));
  Result<report::Archive> archive = report::Archive::open(
      arguments.value(kStateDirOption), unstored ? (*unstored)["result"] : Value());
  if (!archive) {
    return archive;
  }
  if (!unstored) {
    const std::string& cause = unstored.error().message;
    if (archive->reader().is_empty()) {
      return Error{printable(cause, cause.size())};
    }
    print_aside("weir: showing only what is stored: " + printable(cause) + "\n");
  } else if (!archive->is_complete()) {
    print_aside("weir: too many rows are queued or open to show them all; some are left out\n");
  }
  return archive;
}

}  // namespace weir::cli
