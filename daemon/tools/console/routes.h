// What the page can ask for under `/api/`. Each subject lists its routes in a file of its own.
//
// A request is one object: the members of a POST's JSON body, or the parameters of a GET as texts.
// A route that only looks and needs no process takes GET, and every other takes POST.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "base/value.h"
#include "console/access.h"
#include "console/daemon_line.h"
#include "console/settings.h"

namespace weir::console {

struct Context {
  DaemonLine& daemon;
  const Settings& settings;
  const Access& access;
  Right granted;
};

// It has either `answer` or `job`. Both give the text of a JSON object.
struct Route {
  std::string_view name;  // Lower-case letters.
  Right needs = Right::kAct;
  // Runs on a thread of the server, so it must be quick.
  control::Outcome (*answer)(Value request, const Context& context) = nullptr;
  // Runs in a process of its own, within the limits on time and memory.
  Result<std::string> (*job)(Value request, const std::string& state_folder) = nullptr;

  bool takes_get() const { return answer != nullptr && needs == Right::kLook; }
};

// To add a subject, declare its list here and name it in routes.cpp.
std::span<const Route> daemon_routes();
std::span<const Route> trend_routes();
std::span<const Route> key_routes();
std::span<const Route> limit_routes();
std::span<const Route> history_routes();
std::span<const Route> editor_routes();

// Null if there is none.
const Route* route_named(std::string_view name);
bool is_job(std::string_view name);

// The request's `back`, a duration, as a time before now.
Time beginning_of(Value request);
// The request's `by`, under which an action is recorded.
Value operator_of(Value request);

}  // namespace weir::console
