#include "base/time_text.h"
#include "cli/alarm_command.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/remote.h"

namespace weir::cli {
namespace {

constexpr Option kShelveForOption{
    .name = "for", .value_name = "DURATION", .help = "How long; 0 takes them off the shelf"};
constexpr Option kShelveAtOption{
    .name = "at", .value_name = "TIME", .help = "Begin at this time, which must have its zone"};

Exit run_shelve(const Arguments& arguments) {
  if (!arguments.has(kShelveForOption)) {
    return fail(Exit::kUsage, "say how long with --for, such as --for 2h; --for 0 unshelves");
  }
  const Result<Duration> length = duration_of(arguments, kShelveForOption);
  if (!length) {
    return fail(Exit::kUsage, length.error().message);
  }
  const std::string for_text = arguments.value(kShelveForOption);
  if (!arguments.has(kShelveAtOption)) {
    return send_alarm_command(arguments, "shelve", *length > 0 ? "Shelved" : "Unshelved", "alert",
                              Value::text(for_text));
  }
  const std::optional<TimeReading> at = read_time(Value::text(arguments.value(kShelveAtOption)));
  if (!at || at->zone_assumed) {
    return fail(Exit::kUsage, "--at needs a time with its zone, such as 2026-03-10T08:00+01:00");
  }
  return send_alarm_command(arguments, "shelve",
                            *length > 0 ? "Planned a shelve for" : "Cancelled the shelve of",
                            "alert", Value::text(for_text), Value::time(at->time));
}

}  // namespace

Command shelve_command() {
  return with_alarm_arguments(
      {.name = "shelve",
       .summary = "Hold back alerts' raises and reminders for a while",
       .examples = {{"Keep a freezer quiet while it is defrosted",
                     "weir shelve too_warm kitchen/f1 --for 2h --why defrosting"},
                    {"End that early", "weir shelve too_warm kitchen/f1 --for 0"},
                    {"Plan for work on Tuesday morning",
                     "weir shelve too_warm --at 2026-03-10T08:00+01:00 --for 4h"}},
       .options = {kShelveForOption, kShelveAtOption},
       .run = run_shelve});
}

}  // namespace weir::cli
