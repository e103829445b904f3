// What a change would have done to the alerts that the journal covers. Both sides begin with empty
// state, so any difference comes from the change. Nothing is written, and no daemon is needed.
#pragma once

#include <cstddef>
#include <string>

#include "base/result.h"
#include "engine/command.h"
#include "plan/plan.h"

namespace weir::explain {

struct BackTest {
  std::string state_folder;
  Time since = kFirstTime;
  std::size_t limit = 1000;  // Of the alerts listed.
  // For a `set`: passes over the messages that cannot meet its row. The alerts that differ stay the
  // same, but those that do not, and the messages to people, are then not all counted.
  bool only_its_row = false;
};

// Runs `plan` beside the daemon's configuration. Gives a JSON object: `{from, until, messages,
// missing, comparison}`, or `{problem}` if there is no journal to run.
std::string back_test_plan(const BackTest& test, const plan::Plan& plan);

// The same for a `set`, as `{applied, changed, back_test}`. Fails if the daemon would refuse it.
Result<std::string> back_test_set(const BackTest& test, const engine::Command& command);

}  // namespace weir::explain
