#include "control/server.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "host/log.h"
#include "os/clocks.h"

namespace weir::control {
namespace {

constexpr Duration kListenAgainAfter = 5 * kSecond;

}  // namespace

Server::Server(std::string state_folder, Handler& handler)
    : state_folder_(std::move(state_folder)),
      handler_(handler),
      bell_(std::make_shared<os::Descriptor>(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC))) {
  check(bell_->valid(), "a process that has just started can open a descriptor");
  listen(os::monotonic_now());
  thread_ = std::thread([this] { run(); });
  pthread_setname_np(thread_.native_handle(), "weir-control");
}

Server::~Server() {
  stopping_ = true;
  wake();
  thread_.join();
  ::unlink(socket_path(state_folder_).c_str());
  for (Connection& connection : connections_) {
    connection.reply()->finish(Failure{Failure::Code::kUnavailable, "the daemon has stopped"});
    connection.write(os::monotonic_now());
  }
}

void Server::wake() const { ::eventfd_write(bell_->fd(), 1); }

std::shared_ptr<Reply> Server::make_reply() const {
  return std::make_shared<Reply>([bell = bell_] { ::eventfd_write(bell->fd(), 1); });
}

void Server::run() {
  std::vector<pollfd> polled;
  while (!stopping_) {
    Time deadline = std::min(handler_.step(), listen_at_);
    polled.clear();
    for (const Connection& connection : connections_) {
      polled.push_back(connection.interest());
      deadline = std::min(deadline, connection.deadline());
    }
    polled.push_back({.fd = bell_->fd(), .events = POLLIN});
    polled.push_back({.fd = listener_.fd(), .events = POLLIN});
    ::poll(polled.data(), polled.size(), os::milliseconds_until(deadline));

    eventfd_t rings = 0;
    ::eventfd_read(bell_->fd(), &rings);
    const Time now = os::monotonic_now();
    for (std::size_t index = 0; index < connections_.size(); ++index) {
      serve(connections_[index], polled[index].revents, now);
    }
    std::erase_if(connections_, [&](const Connection& connection) {
      const bool is_over = connection.is_over();
      if (is_over) {
        part(connection);
      }
      return is_over;
    });
    if (polled.back().revents != 0) {
      accept(now);
    } else if (now >= listen_at_) {
      listen(now);
    }
  }
}

void Server::listen(Time now) {
  Result<os::Descriptor> listener = listen_in(state_folder_);
  listen_at_ = listener ? kNever : now + kListenAgainAfter;
  const bool had_complained = std::exchange(has_complained_, !listener);
  if (listener) {
    listener_ = std::move(*listener);
    if (had_complained) {
      host::write_log(host::Severity::kInfo, "the control socket is up");
    }
  } else if (!had_complained) {
    host::write_log(host::Severity::kError,
                    listener.error().message + "; until it can, commands find no daemon");
  }
}

void Server::accept(Time now) {
  os::Descriptor socket(::accept4(listener_.fd(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!socket.valid()) {
    // Out of descriptors or memory, the listener would stay readable and keep this thread busy.
    if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
      listener_ = os::Descriptor();
      listen_at_ = now + kListenAgainAfter;
    }
    return;
  }
  Connection connection(std::move(socket), make_reply(), now);
  if (connections_.size() < kMostClients) {
    connections_.push_back(std::move(connection));
    return;
  }
  connection.reply()->finish(
      Failure{Failure::Code::kUnavailable,
              fmt::format("the daemon serves at most {} clients at once", kMostClients)});
  connection.write(now);
}

void Server::serve(Connection& connection, int events, Time now) {
  if (const std::optional<std::string> request = connection.read(events)) {
    handler_.handle(*request, peer_name(connection.socket()), connection.reply());
  }
  connection.write(now);
}

void Server::part(const Connection& connection) {
  if (connection.reply()->phase() == Reply::Phase::kStreaming) {
    connection.reply()->finish(Failure{Failure::Code::kUnavailable, "the client has left"});
    handler_.stream_left();
  }
}

}  // namespace weir::control
