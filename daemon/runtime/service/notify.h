// systemd's notify protocol, which is one datagram to $NOTIFY_SOCKET. Without that variable nothing
// is sent. Any thread may call.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "base/time.h"
#include "os/work_watch.h"

namespace weir::service {

class Core;

// Asks for half a minute more in which to start.
void notify_still_starting();
// Also at the end of a reload, whether it was refused or not.
void notify_ready();
void notify_reloading();
void notify_stopping();

// Feeds the watchdog and keeps the status line true. It belongs in the engine's own loop, so that
// systemd restarts a daemon whose engine is stuck. But a restart would only repeat an input that
// takes long, so the watchdog is also fed for as long as that thread works, up to ten minutes.
// Given $WATCHDOG_USEC and no socket, as in a container, it ends the process itself.
class Heartbeat {
 public:
  // `works_elsewhere` says whether another thread is doing the engine's work just now.
  explicit Heartbeat(std::function<bool()> works_elsewhere);

  // `now` is monotonic. Returns how long it may sleep.
  Duration step(Core& core, Time now);

 private:
  void feed();
  void look(bool has_worked);

  Duration feed_every_ = kNever;
  std::atomic<Time> next_feed_ = kNever;
  std::atomic<int> looks_since_fed_ = 0;  // Not a time, which would also pass in a frozen process.
  Time next_status_ = kNever;
  bool was_ready_ = false;
  std::string status_;
  std::optional<os::WorkWatch> work_watch_;  // Last, as it calls back from the start.
};

}  // namespace weir::service
