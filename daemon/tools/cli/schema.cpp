#include "config/schema.h"

#include "cli/commands.h"
#include "cli/output.h"

namespace weir::cli {
namespace {

Exit run_schema(const Arguments& /*arguments*/) {
  print(config::json_schema() + "\n");
  return Exit::kSuccess;
}

}  // namespace

Command schema_command() {
  return {.name = "schema",
          .summary = "Print a JSON Schema of the configuration",
          .examples = {{"Give an editor completion and checks", "weir schema > weir.schema.json"}},
          .run = run_schema};
}

}  // namespace weir::cli
