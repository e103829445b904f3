// Notices when the file of a plugin or model in use has changed and come to rest, and makes the
// plan that runs the same configuration with the new one. For the engine's thread.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/time.h"
#include "host/host.h"
#include "plan/plan.h"

namespace weir::engine {
class Engine;
}

namespace weir::input {

class PluginWatch {
 public:
  // A file is at rest once two looks in a row find it the same.
  static constexpr Duration kLookEvery = 500 * kMillisecond;

  explicit PluginWatch(host::Log& log) : log_(log) {}

  // Null unless there is a plan to reload. A refusal is logged once for each change of the file.
  std::shared_ptr<const plan::Plan> step(const plan::Plan& running, const engine::Engine& engine,
                                         Time now);
  // For each file that is refused, and whose earlier version keeps running: which, and why.
  std::vector<std::string> refusals() const;
  Time due(const plan::Plan& running) const {
    return running.plugins.empty() ? kNever : next_look_;  // A model needs a plugin.
  }

 private:
  struct Seen {
    Fingerprint stamp;
    std::string judged_against;  // The hash of what ran then.
    std::string refusal;
  };

  // Whether the file has stopped changing, and this version of it has not been tried yet.
  bool wants_judging(const std::string& key, const std::string& path, const std::string& running);
  void refuse(const std::string& key, std::string refusal);

  host::Log& log_;
  Time next_look_ = kFirstTime;
  std::map<std::string, Seen> seen_;  // By a plugin's path, or a model's name.
};

}  // namespace weir::input
