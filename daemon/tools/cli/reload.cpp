#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/value_text.h"
#include "cli/commands.h"
#include "cli/dry_run.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/test.h"
#include "cli/wording.h"
#include "control/candidate.h"

namespace weir::cli {
namespace {

void print_diagnostics_aside(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    print_aside(printable(line, line.size()) + "\n");
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
}

std::string turnover_lines(Value turnover, std::string_view noun) {
  std::string text;
  for (const Value name : items_of(turnover.member("added"))) {
    text += paint(fmt::format("+ {} {}", noun, to_text(name)), Tone::kGood) + "\n";
  }
  for (const Value name : items_of(turnover.member("removed"))) {
    text += paint(fmt::format("- {} {}", noun, to_text(name)), Tone::kWarning) + "\n";
  }
  return text;
}

std::string lost_cell_lines(Value result) {
  std::string text;
  for (const Value cell : items_of(result.member("cells_lost"))) {
    text += paint(fmt::format("- {} of {} in the table {}, which {} set to {}",
                              text_in(cell, "column"), text_in(cell, "key"), text_in(cell, "table"),
                              text_in(cell, "by"), text_in(cell, "value")),
                  Tone::kWarning) +
            "\n";
  }
  return text;
}

// Nothing tells a new name from a removal and an addition, so the two together get the warning.
std::string renaming_lines(Value turnover, std::string_view noun) {
  const bool may_be_renamed =
      !items_of(turnover.member("added")).empty() && !items_of(turnover.member("removed")).empty();
  return turnover_lines(turnover, noun) +
         (may_be_renamed ? fmt::format("  A renamed {} starts afresh: raised alarms are told "
                                       "again, and what waited under the old name is dropped\n",
                                       noun)
                         : "");
}

// A dry run lists all state, and a real one only what it lost.
std::string reload_page(Value result) {
  if (result.member("valid") != Value::boolean(true)) {
    return "";
  }
  const bool applied = result.member("applied") == Value::boolean(true);
  Table table({"PIPELINE", "STATE", "FATE", ">KEYS", "NOTES"});
  for (const Value piece : items_of(result.member("state"))) {
    const bool kept = piece.member("kept") == Value::boolean(true);
    const double raised = number_in(piece, "alerts_raised");
    if (!kept || !applied) {
      table.add({text_in(piece, "pipeline"),
                 text_in(piece, "piece"),
                 {kept ? "kept" : "lost", kept ? Tone::kGood : Tone::kWarning},
                 text_in(piece, "keys"),
                 raised > 0 ? count_text(raised, "raised alert") + (kept ? "" : " cleared") : ""});
    }
  }
  const std::string lost_cells = lost_cell_lines(result);
  std::string done =
      table.empty() && lost_cells.empty() ? "Reloaded, keeping all state\n" : "Reloaded\n";
  if (number_in(result, "backlog_age") >= 1) {
    done += "The pipelines are behind; it takes effect after the input that waits\n";
  }
  return turnover_lines(result.member("pipelines"), "pipeline") +
         renaming_lines(result.member("policies"), "policy") +
         renaming_lines(result.member("contacts"), "contact") +
         turnover_lines(result.member("subscriptions"), "subscription") + lost_cells +
         table.render() + (applied ? done : "");
}

// These two say whether the tests passed.
bool print_trial(Value result, const std::shared_ptr<const plan::Plan>& plan,
                 const explain::BackTest& test) {
  const std::string page = reload_page(result);
  print(page.empty() ? "" : page + "\n");
  const bool passed = plan->tests.empty() || report_tests(plan, nullptr);
  print(plan->tests.empty() ? "The file has no tests\n\n" : "\n");
  flush_output();
  print(back_test_text(control::Document::parse(explain::back_test_plan(test, *plan))->root()));
  print(fmt::format("\nThe file would load{}; nothing has changed\n",
                    passed ? "" : ", but its tests fail"));
  return passed;
}

bool print_trial_as_json(Value result, const std::shared_ptr<const plan::Plan>& plan,
                         const explain::BackTest& test) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  for (const Member& member : result.as_map()) {
    if (member.name != "candidate") {
      json.key(member.name).value(member.value);
    }
  }
  const bool passed = report_tests(plan, &json.key("tests"));
  json.key("back_test").raw(explain::back_test_plan(test, *plan));
  json.end_object();
  print_json(text);
  return passed;
}

Exit try_candidate(const Arguments& arguments, Value result, const explain::BackTest& test) {
  const auto plan = control::read_candidate(result.member("candidate"), test.state_folder);
  if (!plan) {
    print(arguments.has(kJsonOption) ? "" : reload_page(result));
    return fail(Exit::kFailure, "the file would load, but it cannot be tried here: " +
                                    printable(plan.error().message, 1000));
  }
  const bool passed = arguments.has(kJsonOption) ? print_trial_as_json(result, *plan, test)
                                                 : print_trial(result, *plan, test);
  return passed ? Exit::kSuccess : Exit::kFailure;
}

Exit run_reload(const Arguments& arguments) {
  const Result<explain::BackTest> test = back_test_of(arguments);
  if (!test) {
    return fail(Exit::kUsage, test.error().message);
  }
  const control::Answer answer = ask(
      arguments,
      control::request_line("reload", {{"dry_run", Value::boolean(arguments.has(kDryRunOption))}}));
  if (!answer) {
    return fail(answer.error());
  }
  const Value result = (*answer)["result"];
  print_diagnostics_aside(text_in(result, "diagnostics_text"));
  const bool is_valid = result.member("valid") == Value::boolean(true);
  if (is_valid && arguments.has(kDryRunOption)) {
    return try_candidate(arguments, result, *test);
  }
  show(arguments, answer, reload_page);
  return is_valid ? Exit::kSuccess
                  : fail(Exit::kUsage, "the reload is refused, and nothing has changed");
}

}  // namespace

Command reload_command() {
  return {.name = "reload",
          .summary = "Make the daemon load its configuration again, keeping state",
          .examples = {{"See what an edit would lose, fail and raise", "weir reload --dry-run"},
                       {"Apply it", "weir reload"}},
          .options = {kStateDirOption, kDryRunOption, kDryRunSinceOption, kJsonOption},
          .run = run_reload};
}

}  // namespace weir::cli
