#include <vector>

#include "base/text.h"
#include "cli/alarm_command.h"
#include "cli/commands.h"
#include "cli/dry_run.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "cli/wording.h"
#include "input/command_text.h"

namespace weir::cli {
namespace {

constexpr Positional kSetTable{.name = "TABLE", .help = "The table"};
constexpr Positional kSetRow{.name = "KEY",
                             .help = "The row's key; several columns' values are joined by /"};
constexpr Positional kSetCells{.name = "CELL",
                               .help = "COLUMN=VALUE; with --reset only COLUMN, or none for all",
                               .count = Positional::Count::kAny};
constexpr Option kResetOption{.name = "reset", .help = "Go back to the table's own values"};

// Values go as text, which the daemon reads by each column's type.
Result<std::string> set_request(const Arguments& arguments) {
  const bool resets = arguments.has(kResetOption);
  std::vector<Member> values;
  std::vector<Value> columns;
  for (const std::string_view cell : arguments.values(kSetCells)) {
    const std::size_t sign = cell.find('=');
    if (resets != (sign == std::string_view::npos)) {
      return Error{"`" + printable(cell) +
                   (resets ? "`: --reset takes only the names of columns"
                           : "` is not COLUMN=VALUE, such as high=-12")};
    }
    columns.push_back(Value::text(cell));
    values.push_back({cell.substr(0, sign), Value::text(cell.substr(sign + 1))});
  }
  if (!resets && values.empty()) {
    return Error{"say what to change after TABLE and KEY, such as high=-12, or give --reset"};
  }
  const Value reset = columns.empty() ? Value::boolean(true) : Value::list(columns);
  const std::string who = arguments.value(kByOption);
  const std::string why = arguments.value(kWhyOption);
  return control::request_line("set", {{"table", field_of(arguments, kSetTable)},
                                       {"key", field_of(arguments, kSetRow)},
                                       {"values", resets ? Value::absent() : Value::map(values)},
                                       {"reset", resets ? reset : Value::absent()},
                                       {"by", Value::text(who)},
                                       {"why", Value::text(why)}});
}

Exit try_set(const Arguments& arguments, const explain::BackTest& test,
             const std::string& request) {
  const Result<engine::Command> command =
      input::read_command(control::Document::parse(request)->root(), "");
  if (!command) {
    return fail(Exit::kUsage, command.error().message);
  }
  const Result<std::string> answer = explain::back_test_set(test, *command);
  if (!answer) {
    return fail(control::Failure{.message = answer.error().message});
  }
  if (arguments.has(kJsonOption)) {
    print_json(*answer);
    return Exit::kSuccess;
  }
  const Result<control::Document> result = control::Document::parse(*answer);
  print(back_test_text((*result)["back_test"]) + "\nIt would change " +
        count_text(number_in(result->root(), "changed"), "cell") + "; nothing has changed\n");
  return Exit::kSuccess;
}

Exit run_set(const Arguments& arguments) {
  const Result<std::string> request = set_request(arguments);
  const Result<explain::BackTest> test = back_test_of(arguments);
  if (!request || !test) {
    return fail(Exit::kUsage, (request ? test.error() : request.error()).message);
  }
  if (arguments.has(kDryRunOption)) {
    return try_set(arguments, *test, *request);
  }
  return show(arguments, ask(arguments, *request), [&](Value result) -> std::string {
    if (result.member("waiting") == Value::boolean(true)) {
      return "The pipelines are behind; it is checked and takes effect after the input that "
             "waits\n";
    }
    return (arguments.has(kResetOption) ? "Reset " : "Changed ") +
           count_text(number_in(result, "changed"), "cell") + "\n";
  });
}

}  // namespace

Command set_command() {
  return {
      .name = "set",
      .summary = "Change a limit: the editable cells of a table's row",
      .examples = {{"Lower a freezer's limit", "weir set limits f1 high=-18 --why 'ice cream'"},
                   {"See first what it would have raised", "weir set limits f1 high=-18 --dry-run"},
                   {"Go back to the file's values", "weir set limits f1 --reset"}},
      .options = {kResetOption, kDryRunOption, kDryRunSinceOption, kWhyOption, kByOption,
                  kStateDirOption, kJsonOption},
      .positionals = {kSetTable, kSetRow, kSetCells},
      .run = run_set};
}

}  // namespace weir::cli
