// The alert `$weir`. It is an ordinary alert in an ordinary pipeline, so all that works for a
// user's alert works for it. For config/ only.
#pragma once

#include <memory>
#include <string_view>

#include "plan/plan.h"

namespace weir::config {

// Its records are those of engine/own_problem.h. It has no `for`, because only a problem that has
// lasted is reported to it; a wait in here would run on while the daemon is down.
inline constexpr std::string_view kOwnAlertYaml = R"(
pipelines:
  own:
    from: $health
    by: [code, subject]
    steps:
      - alert:
          levels:
            - {severity: warning, when: level != 'ended'}
            - {severity: critical, when: level = 'error'}
          message: "{subject}: {problem}"
)";

// Gives the parts of the plan that was loaded from that text names which no user's file can have.
inline std::shared_ptr<const plan::Plan> with_own_names(plan::Plan loaded) {
  loaded.sources.front().name = "$problems";
  plan::Pipeline& pipeline = loaded.pipelines.front();
  pipeline.name = plan::kOwnAlert;
  std::get<plan::Alerts>(pipeline.steps.front().work).alerts.front().name = plan::kOwnAlert;
  return std::make_shared<const plan::Plan>(std::move(loaded));
}

}  // namespace weir::config
