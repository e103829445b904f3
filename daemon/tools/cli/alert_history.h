// `weir alerts --history`: the alarm log.
#pragma once

#include "cli/command.h"

namespace weir::cli {

inline constexpr Option kHistorySinceOption{
    .name = "since",
    .value_name = "WHEN",
    .help = "With --history: every entry of the alarm log from this time, or this long ago"};
inline constexpr Option kHistoryUntilOption{
    .name = "until", .value_name = "WHEN", .help = "With --since: only those before this"};

Exit run_alert_history(const Arguments& arguments);

}  // namespace weir::cli
