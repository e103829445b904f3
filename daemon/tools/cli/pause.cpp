#include <fmt/core.h>

#include "cli/alarm_command.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

constexpr Positional kPipelineToPause{.name = "PIPELINE", .help = "The pipeline's name"};

Exit send_pipeline_command(const Arguments& arguments, std::string_view verb,
                           std::string_view done) {
  const std::string who = arguments.value(kByOption);
  const std::string why = arguments.value(kWhyOption);
  const std::string request =
      control::request_line(verb, {{"pipeline", field_of(arguments, kPipelineToPause)},
                                   {"by", Value::text(who)},
                                   {"why", Value::text(why)}});
  return show(arguments, ask(arguments, request), [&](Value result) {
    if (result.member("waiting") == Value::boolean(true)) {
      return std::string(kCommandWaits);
    }
    const double fed = number_in(result, "changed") - 1;
    return fmt::format("{} {}{}\n", done, arguments.values(kPipelineToPause).front(),
                       fed > 0 ? ", and " + count_text(fed, "pipeline") + " that it feeds" : "");
  });
}

Exit run_pause(const Arguments& arguments) {
  return send_pipeline_command(arguments, "pause", "Paused");
}

Exit run_resume(const Arguments& arguments) {
  return send_pipeline_command(arguments, "resume", "Resumed");
}

}  // namespace

Command pause_command() {
  return {.name = "pause",
          .summary = "Stop a pipeline until it is resumed, keeping its state",
          .examples = {{"While probes are calibrated", "weir pause freezers --why calibrating"}},
          .options = {kWhyOption, kByOption, kStateDirOption, kJsonOption},
          .positionals = {kPipelineToPause},
          .run = run_pause};
}

Command resume_command() {
  return {.name = "resume",
          .summary = "Let a paused pipeline go on",
          .examples = {{"When the work is done", "weir resume freezers"}},
          .options = {kWhyOption, kByOption, kStateDirOption, kJsonOption},
          .positionals = {kPipelineToPause},
          .run = run_resume};
}

}  // namespace weir::cli
