// What the dry runs of `reload` and `set` share.
#pragma once

#include <string>

#include "base/result.h"
#include "base/value.h"
#include "cli/command.h"
#include "explain/back_test.h"

namespace weir::cli {

inline constexpr Option kDryRunOption{.name = "dry-run",
                                      .help = "Change nothing, and tell what it would do"};
inline constexpr Option kDryRunSinceOption{
    .name = "since",
    .value_name = "WHEN",
    .help = "Back-test from this time on, or from this long ago",
    .default_value = "24h"};

// Fails if --since is wrong, or is given without --dry-run.
Result<explain::BackTest> back_test_of(const Arguments& arguments);

// For what explain::back_test_plan gives.
std::string back_test_text(Value back_test);

}  // namespace weir::cli
