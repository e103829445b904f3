// The socket of one connection. Paho does not hand it out, so it is learnt from Paho's receiving
// thread: while some connection is looking for its socket, that thread is shown one readable socket
// at a time, and the one shown last is where the CONNACK came from.
#pragma once

#include <poll.h>

#include <functional>
#include <span>

#include "base/time.h"

namespace weir::mqtt {

class Socket {
 public:
  // Make it before connecting. `may_read` is asked on the receiving thread, before each packet.
  explicit Socket(std::function<bool()> may_read);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // From the callback for the CONNACK. Also turns Nagle's algorithm off.
  void identify();
  // A broker that leaves Nagle's algorithm on holds its next packet until the last is acknowledged,
  // which Linux puts off for 40 ms unless there is something to send.
  void acknowledge_now() const;

  // The receiving thread's two calls around a poll.

  // Stops watching the sockets that may not be read. Returns whether there are any.
  static bool hold_back(std::span<pollfd> sockets);
  // Hides all readable sockets but one, if a connection is looking for its own. Returns how many.
  static int single_out(std::span<pollfd> sockets);

 private:
  bool is_held_back();

  std::function<bool()> may_read_;
  int descriptor_ = -1;
  Time held_since_ = kNever;
};

}  // namespace weir::mqtt
