#include "cli/alarm_command.h"

#include <fmt/core.h>

#include "cli/output.h"
#include "cli/remote.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

constexpr Positional kAlarmTarget{.name = "NAME",
                                  .help = "An alert, or a pipeline for all its alerts",
                                  .count = Positional::Count::kOptional};
constexpr Option kIdOption{
    .name = "id", .value_name = "ID", .help = "The alert_id of one occurrence, in place of NAME"};

}  // namespace

Command with_alarm_arguments(Command command) {
  command.options.insert(command.options.end(),
                         {kIdOption, kWhyOption, kByOption, kStateDirOption, kJsonOption});
  command.positionals = {kAlarmTarget, kKeyPositional};
  return command;
}

Exit send_alarm_command(const Arguments& arguments, std::string_view verb, std::string_view done,
                        std::string_view noun, Value length, Value at) {
  const Value target = field_of(arguments, kAlarmTarget);
  if (target.is_null() != arguments.has(kIdOption)) {
    return fail(Exit::kUsage, "give either NAME or --id; `weir alerts` lists both");
  }
  const std::string id = arguments.value(kIdOption);
  const std::string who = arguments.value(kByOption);
  const std::string why = arguments.value(kWhyOption);
  const std::string request = control::request_line(
      verb, {{"alert", target},
             {"key", field_of(arguments, kKeyPositional)},
             {"alert_id", target.is_null() ? Value::text(id) : Value::absent()},
             {"for", length},
             {"at", at},
             {"by", Value::text(who)},
             {"why", Value::text(why)}});
  return show(arguments, ask(arguments, request), [&](Value result) {
    if (result.member("waiting") == Value::boolean(true)) {
      return std::string(kCommandWaits);
    }
    return fmt::format("{} {}\n", done, count_text(number_in(result, "changed"), noun));
  });
}

}  // namespace weir::cli
