// `weir replay --sql`.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/command.h"
#include "plan/plan.h"

namespace weir::cli {

inline constexpr Option kSqlOption{
    .name = "sql",
    .value_name = "QUERY",
    .help = "Print only this query's results; needs no configuration"};

// A plan in which only the query publishes. It reads a configuration only if one is named. Prints
// the diagnostics, and returns null after an error.
std::shared_ptr<const plan::Plan> load_replay_query(const Arguments& arguments,
                                                    const std::optional<std::string>& time_column);

}  // namespace weir::cli
