// The table of commands. Each is defined in the file of its name.
#pragma once

#include <vector>

#include "cli/command.h"

namespace weir::cli {

// The daemon.
Command run_command();

// Looking inside it.
Command status_command();
Command top_command();
Command state_command();
Command alerts_command();
Command notify_command();
Command why_command();
Command table_command();
Command tap_command();
Command record_command();
Command query_command();
Command report_command();
Command console_command();

// Acting on it.
Command reload_command();
Command snapshot_command();
Command handover_command();
Command ack_command();
Command shelve_command();
Command forget_command();
Command dismiss_command();
Command set_command();
Command pause_command();
Command resume_command();

// Working on a configuration.
Command discover_command();
Command modbus_command();
Command check_command();
Command schema_command();
Command plugins_command();
Command export_command();

// Trying a configuration on data.
Command replay_command();
Command test_command();
Command tune_command();

// Describing the program.
Command man_command();
Command completion_command();

// In the order that help lists them.
std::vector<Command> all_commands();

}  // namespace weir::cli
