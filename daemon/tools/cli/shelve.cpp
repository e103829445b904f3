#include "cli/alarm_command.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/remote.h"

namespace weir::cli {
namespace {

constexpr Option kShelveForOption{
    .name = "for", .value_name = "DURATION", .help = "How long; 0 takes them off the shelf"};

Exit run_shelve(const Arguments& arguments) {
  if (!arguments.has(kShelveForOption)) {
    return fail(Exit::kUsage, "say how long with --for, such as --for 2h; --for 0 unshelves");
  }
  const Result<Duration> length = duration_of(arguments, kShelveForOption);
  if (!length) {
    return fail(Exit::kUsage, length.error().message);
  }
  return send_alarm_command(arguments, "shelve", *length > 0 ? "Shelved" : "Unshelved", "alert",
                            Value::text(arguments.value(kShelveForOption)));
}

}  // namespace

Command shelve_command() {
  return with_alarm_arguments(
      {.name = "shelve",
       .summary = "Hold back alerts' raises and reminders for a while",
       .examples = {{"Keep a freezer quiet while it is defrosted",
                     "weir shelve too_warm kitchen/f1 --for 2h --why defrosting"},
                    {"End that early", "weir shelve too_warm kitchen/f1 --for 0"}},
       .options = {kShelveForOption},
       .run = run_shelve});
}

}  // namespace weir::cli
