// Keeps Paho's receiving thread attentive. Left alone, it polls for input a second at a time and
// then sleeps for 100 ms, which delays one in eleven messages of a quiet link. While it polls it
// sees no new socket, no finished connect and no room to write, so each of those takes a second.
// And it knows nothing of what a Socket has buffered or holds back.
//
// So mqtt/paho.cpp has the thread wait here. It holds none of Paho's locks then, so this is also
// where it runs errands.
#pragma once

#include <poll.h>

#include <functional>
#include <memory>
#include <span>

#include "base/time.h"

namespace weir::mqtt {

// Work that a message calls for, and that the receiving thread does itself to spare another thread
// a wake-up. No connection is read meanwhile, so it should be brief.
class Errand {
 public:
  explicit Errand(std::function<void()> work);
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  // Waits for a run that is under way. None follows.
  ~Errand();

  // On the receiving thread, has the work run once the messages at hand are read, or a few dozen of
  // them. On any other thread it does nothing, and returns false.
  bool request() const;

  struct Work;

 private:
  std::shared_ptr<Work> work_;
};

// For how long the thread has been on its present errand; 0 if it is on none.
Duration time_on_errand();

// Makes the thread look at its sockets afresh.
void wake_receiver();
bool is_receiving_thread();

// As `poll` and `usleep`, for the receiving thread alone. A negative timeout waits for ever.
int receiver_poll(std::span<pollfd> sockets, Duration timeout);
int receiver_sleep(Duration length);

}  // namespace weir::mqtt
