#include "cli/alarm_command.h"
#include "cli/commands.h"

namespace weir::cli {
namespace {

Exit run_forget(const Arguments& arguments) {
  return send_alarm_command(arguments, "forget", "Forgot", "key");
}

}  // namespace

Command forget_command() {
  return with_alarm_arguments(
      {.name = "forget",
       .summary = "Drop a key's state, clear its alerts and erase their retained notices",
       .examples = {{"Retire a device", "weir forget too_warm kitchen/f1 --why scrapped"}},
       .run = run_forget});
}

}  // namespace weir::cli
