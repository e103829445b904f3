// The socket of one connection, as Paho sees it through the calls that mqtt/paho.cpp redirects.
//
// Left alone, Paho spends two polls, three reads and a write on each message. Here one read fills a
// buffer, acknowledgements share a write, and the kernel is asked for room to write only after a
// write has fallen short. And the socket is read only while its owner allows.
//
// Bytes in the buffer are as safe as those in the kernel, as nothing has acknowledged them.
#pragma once

#include <poll.h>
#include <sys/uio.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "base/time.h"

namespace weir::mqtt {

class Socket {
 public:
  // What the receiving thread needs to know before it waits.
  struct Outlook {
    bool has_input = false;     // A buffer holds some that may be read.
    bool was_full = false;      // A write has had to wait for room since the last outlook.
    Duration timeout = kNever;  // By then it must ask again.
  };

  // `may_read` is asked on the receiving thread, before each packet.
  explicit Socket(std::function<bool()> may_read);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // Call it once the broker has accepted the connection. Turns Nagle's algorithm off.
  void attach(int descriptor);
  // A broker that leaves Nagle's algorithm on holds its next packet until the last is acknowledged,
  // which Linux puts off for 40 ms unless there is something to send. This has it done once the
  // input at hand is read.
  void acknowledge_soon();

  // The rest is for Paho's calls, on any thread. A descriptor that is not attached gets the plain
  // system call.

  // As `recv`.
  static ssize_t read(int descriptor, std::span<char> into);
  // As `writev`. With `may_wait`, a short packet may be held until the next `look_ahead`, or for as
  // long as that says. Bytes always leave in the order written.
  static ssize_t write(int descriptor, std::span<const iovec> parts, bool may_wait);
  // Whether Paho itself holds input that it has read and not yet taken. That counts as buffered.
  static void note_input_in_paho(int descriptor, bool has_some);
  // Sends what is held and forgets the descriptor, which is about to be closed.
  static void detach(int descriptor);

  // Whether all of these are known to have room to write.
  static bool have_room(std::span<const pollfd> sockets);
  // Sends the acknowledgements that are due. Takes POLLIN out of the `events` of the sockets that
  // may not be read, and puts it into the `revents` of those whose buffer holds input.
  static Outlook look_ahead(std::span<pollfd> sockets);

 private:
  class Stream;
  struct Attached;

  static Attached& attached();

  std::unique_ptr<Stream> stream_;
  int descriptor_ = -1;
};

}  // namespace weir::mqtt
