// Loading the configuration, the same way in every command.
#pragma once

#include <memory>

#include "cli/command.h"
#include "config/load.h"
#include "plan/plan.h"

namespace weir::cli {

enum class BrokenTables : std::uint8_t {
  kRefuse,
  kLeaveUnread,
  kRefuseIfTested,  // Unless each test has rows of its own for the table.
};

// The file of `--config`, with the rows of its tables. If `earlier` is given, its plugins and
// models stand in for their files.
config::Loaded load_with_tables(const Arguments& arguments, BrokenTables broken,
                                const plan::Plan* earlier = nullptr);

// Loads the file that kConfigOption names, and prints its errors and warnings. Null if there are
// errors; the command then ends with Exit::kUsage.
std::shared_ptr<const plan::Plan> load_configuration(const Arguments& arguments,
                                                     BrokenTables broken = BrokenTables::kRefuse);
// The same, for one that was loaded in another way.
std::shared_ptr<const plan::Plan> complete_configuration(
    config::Loaded loaded, const Arguments& arguments, BrokenTables broken = BrokenTables::kRefuse);

}  // namespace weir::cli
