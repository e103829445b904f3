// A draft, tried on the journal or on a capture.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "plan/plan.h"

namespace weir::console {

struct Trial {
  std::shared_ptr<const plan::Plan> plan;
  std::shared_ptr<const plan::Plan> running;  // With its tables.
  std::optional<std::string_view> capture;    // Without one, the journal.
  Time since = kFirstTime;                    // Of the journal.
  Duration run_on = 0;                        // After a capture's last message.
  std::string topic_part;                     // Messages whose topic lacks it are left out.
};

// A JSON object: the alerts, how they differ from the running configuration's, and the first steps.
// On the journal the clock runs on to the present, if the daemon is still there to hear the
// silence.
Result<std::string> simulate(const Trial& trial, const std::string& state_folder);

}  // namespace weir::console
