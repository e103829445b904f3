#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/value_text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

constexpr Option kDryRunOption{.name = "dry-run",
                               .help = "Only list the state that would be kept and lost"};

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
  std::string done = table.empty() ? "Reloaded, keeping all state\n" : "Reloaded\n";
  if (number_in(result, "backlog_age") >= 1) {
    done += "The pipelines are behind; it takes effect after the input that waits\n";
  }
  return turnover_lines(result.member("pipelines"), "pipeline") +
         turnover_lines(result.member("subscriptions"), "subscription") + table.render() +
         (applied ? done : "The file would load; nothing has changed\n");
}

Exit run_reload(const Arguments& arguments) {
  const control::Answer answer = ask(
      arguments,
      control::request_line("reload", {{"dry_run", Value::boolean(arguments.has(kDryRunOption))}}));
  if (!answer) {
    return fail(answer.error());
  }
  const Value result = (*answer)["result"];
  print_diagnostics_aside(text_in(result, "diagnostics_text"));
  show(arguments, answer, reload_page);
  return result.member("valid") == Value::boolean(true)
             ? Exit::kSuccess
             : fail(Exit::kUsage, "the reload is refused, and nothing has changed");
}

}  // namespace

Command reload_command() {
  return {.name = "reload",
          .summary = "Make the daemon load its configuration again, keeping state",
          .examples = {{"See what an edit would cost", "weir reload --dry-run"},
                       {"Apply it", "weir reload"}},
          .options = {kStateDirOption, kDryRunOption, kJsonOption},
          .run = run_reload};
}

}  // namespace weir::cli
