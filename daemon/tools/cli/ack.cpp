#include "cli/alarm_command.h"
#include "cli/commands.h"

namespace weir::cli {
namespace {

Exit run_ack(const Arguments& arguments) {
  return send_alarm_command(arguments, "ack", "Acknowledged", "alert");
}

}  // namespace

Command ack_command() {
  return with_alarm_arguments(
      {.name = "ack",
       .summary = "Acknowledge alerts, which stops their reminders",
       .examples = {{"Acknowledge one device's alert",
                     "weir ack too_warm kitchen/f1 --why 'technician called'"},
                    {"Acknowledge exactly the occurrence in a notice",
                     "weir ack --id 5f0c1d6e8a3b9c27"}},
       .run = run_ack});
}

}  // namespace weir::cli
