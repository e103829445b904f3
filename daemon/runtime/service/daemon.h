// The running service: the core on three threads, with real clocks, files and brokers.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/result.h"
#include "plan/plan.h"

namespace weir::service {

class Core;

class Daemon {
 public:
  // Recovers the state. Nothing runs until `start`.
  static Result<std::unique_ptr<Daemon>> open(std::shared_ptr<const plan::Plan> plan,
                                              const std::string& state_folder);
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  // Without `stop`, it leaves the state as a crash would.
  ~Daemon();

  // Brokers are reached in the background. Block the signals that the process handles before
  // calling, as the threads inherit the mask.
  void start();

  // The one way to the engine's thread: `work` runs there between two inputs, in the order posted.
  // Any thread may call. What is posted before `stop` is run.
  void post(std::function<void(Core&)> work);

  // Disconnects and saves the state.
  Status stop();

 private:
  class Runtime;
  explicit Daemon(std::unique_ptr<Runtime> runtime);

  std::unique_ptr<Runtime> runtime_;
};

}  // namespace weir::service
