// Puts a running daemon under the control of its socket.
//
//   client -> Server (its own thread) -> Daemon::post -> RequestRunner (the engine's thread) ->
//   Reply
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "config/load.h"
#include "service/daemon.h"

namespace weir::control {

class Control {
 public:
  // Reads the daemon's configuration. Reloads call it one at a time, on the server's thread.
  using Loader = std::function<config::Loaded()>;

  // The daemon must outlive it. Stop the daemon first, so that its last answers get out.
  Control(service::Daemon& daemon, const std::string& state_folder, Loader load);
  Control(const Control&) = delete;
  Control& operator=(const Control&) = delete;
  ~Control();

  // As `weir reload` does, with the outcome only logged. Any thread may call, and never waits.
  void reload();

 private:
  class Dispatcher;

  std::unique_ptr<Dispatcher> dispatcher_;
};

// Writes a load's errors and warnings to the log.
void log_diagnostics(const config::Loaded& loaded);

}  // namespace weir::control
