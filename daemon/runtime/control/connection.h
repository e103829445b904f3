// The server's end of one client: it reads one request, and then only writes. Nothing here blocks.
#pragma once

#include <poll.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "base/time.h"
#include "control/reply.h"
#include "control/socket.h"

namespace weir::control {

class Connection {
 public:
  // A client has this long to send its request, and for each step in reading the answer. A stream
  // has no limit.
  static constexpr Duration kTimeout = 10 * kSecond;

  Connection(os::Descriptor socket, std::shared_ptr<Reply> reply, Time now);

  pollfd interest() const;
  // When `write` must be called at the latest.
  Time deadline() const;

  // Takes what `poll` reported. Returns the request once, when it is whole.
  std::optional<std::string> read(int events);
  void write(Time now);

  // One whose request is being worked on is not over, even if its client has left. That bounds the
  // work waiting for the engine by the number of connections.
  bool is_over() const;

  const os::Descriptor& socket() const { return socket_; }
  const std::shared_ptr<Reply>& reply() const { return reply_; }

 private:
  // Returns whether there is more to send.
  bool refill(Time now);
  void refuse(std::string message);

  os::Descriptor socket_;
  std::shared_ptr<Reply> reply_;
  bool reading_ = true;
  std::string request_;
  std::string lines_;
  std::size_t sent_ = 0;
  Time last_progress_;
};

}  // namespace weir::control
