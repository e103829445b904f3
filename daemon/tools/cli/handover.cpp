#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

Exit run_handover(const Arguments& arguments) {
  return show(arguments, ask(arguments, control::request_line("handover")), [](Value result) {
    return "Node " + paint(text_in(result, "active")) + " is now active\n";
  });
}

}  // namespace

Command handover_command() {
  return {.name = "handover",
          .summary = "Swap the roles of a failover pair, from either of its nodes",
          .examples = {{"Before upgrading the active node", "weir handover"}},
          .options = {kStateDirOption, kJsonOption},
          .run = run_handover};
}

}  // namespace weir::cli
