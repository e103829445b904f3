// The console's questions to the daemon. It asks only when a browser does, and answers are shared
// for a while, so the daemon's load does not grow with the number of open pages.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "base/mutex.h"
#include "control/protocol.h"

namespace weir::console {

// Any thread may call it.
class DaemonLine {
 public:
  explicit DaemonLine(std::string state_folder) : state_folder_(std::move(state_folder)) {}

  // Both take a `request_line`.
  control::Outcome look(const std::string& request);
  control::Outcome act(const std::string& request);

 private:
  struct Kept {
    control::Outcome outcome;
    Time stale_at = 0;
  };

  // A caller that has waited, since `since`, behind a question that got no answer is refused at
  // once. Otherwise a frozen daemon would tie up every thread of the server.
  control::Outcome ask(const std::string& request, Time since)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::string state_folder_;
  Mutex mutex_;  // Held while asking, so that the daemon has one question at a time.
  std::map<std::string, Kept> kept_ ABSL_GUARDED_BY(mutex_);
  Time gave_up_at_ ABSL_GUARDED_BY(mutex_) = kFirstTime;
};

}  // namespace weir::console
