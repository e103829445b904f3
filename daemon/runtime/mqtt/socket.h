// The socket of one connection, which Paho's receiving thread reads only while its owner allows.
#pragma once

#include <poll.h>

#include <functional>
#include <span>

#include "base/time.h"

namespace weir::mqtt {

class Socket {
 public:
  // `may_read` is asked on the receiving thread, before each packet.
  explicit Socket(std::function<bool()> may_read);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // Call it once the broker has accepted the connection. Turns Nagle's algorithm off.
  void attach(int descriptor);
  // A broker that leaves Nagle's algorithm on holds its next packet until the last is acknowledged,
  // which Linux puts off for 40 ms unless there is something to send.
  void acknowledge_now() const;

  // Before a poll, stops watching the sockets that may not be read. Returns whether there are any.
  static bool hold_back(std::span<pollfd> sockets);

 private:
  bool is_held_back();

  std::function<bool()> may_read_;
  int descriptor_ = -1;
  Time held_since_ = kNever;
};

}  // namespace weir::mqtt
