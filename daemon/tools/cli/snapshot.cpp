#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

Exit run_snapshot(const Arguments& arguments) {
  return show(arguments, ask(arguments, control::request_line("snapshot")), [](Value result) {
    return "Saved a snapshot, writing " + size_text(result.member("bytes_written")) + "\n";
  });
}

}  // namespace

Command snapshot_command() {
  return {.name = "snapshot",
          .summary = "Save the daemon's state now, and wait until it is on the disk",
          .examples = {{"Before pulling the plug", "weir snapshot"}},
          .options = {kStateDirOption, kJsonOption},
          .run = run_snapshot};
}

}  // namespace weir::cli
