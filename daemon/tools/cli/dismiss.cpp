#include "cli/alarm_command.h"
#include "cli/commands.h"
#include "cli/remote.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

Exit run_dismiss(const Arguments& arguments) {
  const std::string who = arguments.value(kByOption);
  const std::string why = arguments.value(kWhyOption);
  const std::string request =
      control::request_line("dismiss", {{"by", Value::text(who)}, {"why", Value::text(why)}});
  return show(arguments, ask(arguments, request), [](Value result) {
    return "Dismissed " + count_text(number_in(result, "changed"), "report") + " of lost state\n";
  });
}

}  // namespace

Command dismiss_command() {
  return {.name = "dismiss",
          .summary = "Take note of lost state, so that it is listed as a problem no more",
          .examples = {{"After checking the devices", "weir dismiss --why 'all freezers checked'"}},
          .options = {kWhyOption, kByOption, kStateDirOption, kJsonOption},
          .run = run_dismiss};
}

}  // namespace weir::cli
