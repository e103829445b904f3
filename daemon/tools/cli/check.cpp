#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/output.h"
#include "cli/plan_report.h"
#include "config/load.h"
#include "control/plan_json.h"

namespace weir::cli {
namespace {

Exit check_as_json(const Arguments& arguments) {
  const config::Loaded loaded = load_with_tables(arguments, BrokenTables::kRefuse);
  print_aside(config::format_diagnostics(loaded.diagnostics));
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  control::write_verdict(loaded, json);
  if (loaded.plan) {
    control::write_plan(*loaded.plan, json);
  }
  json.end_object();
  print(text + "\n");
  return loaded.plan ? Exit::kSuccess : Exit::kUsage;
}

Exit run_check(const Arguments& arguments) {
  if (arguments.has(kJsonOption)) {
    return check_as_json(arguments);
  }
  const std::shared_ptr<const plan::Plan> plan = load_configuration(arguments);
  if (!plan) {
    return Exit::kUsage;
  }
  print(plan_as_text(*plan));
  return Exit::kSuccess;
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Validate a configuration and print its plan; opens no connection",
          .examples = {{"See what a file would subscribe to, compute and publish",
                        "weir check -c weir.yaml"},
                       {"Get the plan, or the problems, as JSON", "weir check --json"}},
          .options = {kConfigOption, kEncodingOption, kJsonOption},
          .run = run_check};
}

}  // namespace weir::cli
