// The requests that change nothing. The daemon answers them from its machine, and a client that
// finds no daemon answers them from the saved state.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "control/protocol.h"
#include "input/machine.h"
#include "service/status.h"

namespace weir::control {

struct Subject {
  const input::Machine& machine;
  const std::string& state_folder;
  // Called only if needed, as it visits every key.
  std::function<service::DaemonStatus()> status;
  // What rates are measured from. Null for a snapshot.
  const service::DaemonStatus* earlier = nullptr;
  Time wall = 0;  // The present.
};

bool is_query(std::string_view command);
Outcome answer_query(const Document& request, const Subject& subject);

}  // namespace weir::control
