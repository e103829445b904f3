// What the PIPELINE and KEY of a question stand for, by the daemon's last configuration.
#pragma once

#include <string>

#include "base/result.h"
#include "cli/command.h"

namespace weir::cli {

inline constexpr Positional kPipelinePositional{.name = "PIPELINE",
                                                .help = "The pipeline, or the name of its alert"};

// `weir alerts` lists alerts, so their names stand for their pipelines. Any other name comes back
// as it is. Fails for a KEY that no key of the pipeline could match, which must not be taken for a
// device with nothing to report.
Result<std::string> pipeline_meant(const Arguments& arguments);

}  // namespace weir::cli
