#include "cli/commands.h"

namespace weir::cli {

std::vector<Command> all_commands() {
  return {
      // The daemon.
      run_command(),

      // Looking inside it.
      status_command(),
      top_command(),
      state_command(),
      alerts_command(),
      notify_command(),
      why_command(),
      table_command(),
      tap_command(),
      record_command(),
      query_command(),
      report_command(),
      console_command(),

      // Acting on it.
      reload_command(),
      snapshot_command(),
      handover_command(),
      ack_command(),
      shelve_command(),
      forget_command(),
      dismiss_command(),
      set_command(),
      pause_command(),
      resume_command(),

      // Working on a configuration.
      discover_command(),
      modbus_command(),
      check_command(),
      schema_command(),
      plugins_command(),
      export_command(),

      // Trying a configuration on data.
      replay_command(),
      test_command(),
      tune_command(),

      // Describing the program.
      man_command(),
      completion_command(),
  };
}

}  // namespace weir::cli
