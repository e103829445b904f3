// Serves the control socket on a thread of its own. If the socket cannot be made, as on a read-only
// disk, it says so once and keeps trying.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "control/connection.h"
#include "control/reply.h"
#include "control/socket.h"

namespace weir::control {

// Called on the server's thread.
class Handler {
 public:
  virtual ~Handler() = default;

  // Must see to it that the reply is answered, sooner or later.
  virtual void handle(std::string_view request, const std::string& peer,
                      const std::shared_ptr<Reply>& reply) = 0;
  // The client of a stream has left, and its reply is now finished.
  virtual void stream_left() = 0;
  // Called after each wake-up. Returns the monotonic time at which it needs the next, or kNever.
  virtual Time step() = 0;
};

class Server {
 public:
  static constexpr std::size_t kMostClients = 32;

  // The socket is up when it returns, if it can be. The caller must hold the state folder.
  Server(std::string state_folder, Handler& handler);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // Any thread.
  void wake() const;
  // Makes a reply that wakes the server when it has lines to send. It may outlive the server.
  std::shared_ptr<Reply> make_reply() const;

 private:
  void run();
  void listen(Time now);
  void accept(Time now);
  void serve(Connection& connection, int events, Time now);
  void part(const Connection& connection);

  std::string state_folder_;
  Handler& handler_;
  std::shared_ptr<os::Descriptor> bell_;
  os::Descriptor listener_;
  Time listen_at_ = kNever;
  bool has_complained_ = false;
  std::vector<Connection> connections_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace weir::control
