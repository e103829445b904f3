#include "console/http_server.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <string>

#include "os/clocks.h"
#include "os/descriptor.h"

namespace weir::console {
namespace {

constexpr std::size_t kServerThreads = 16;
constexpr Duration kHeadWithin = 5 * kSecond;
constexpr Duration kBodyWithin = kMinute;  // Either way.

bool is_ready(int fd, short events, Time deadline) {
  pollfd polled{.fd = fd, .events = events};
  return os::monotonic_now() < deadline && ::poll(&polled, 1, os::milliseconds_until(deadline)) > 0;
}

class BoundedStream final : public httplib::Stream {
 public:
  explicit BoundedStream(int fd) : fd_(fd) {}

  // False if the client leaves, dawdles or sends too much.
  bool receive_head() {
    const Time deadline = os::monotonic_now() + kHeadWithin;
    while (std::string_view(received_).substr(0, kLargestHead).find("\r\n\r\n") ==
           std::string_view::npos) {
      if (received_.size() >= kLargestHead || !receive(deadline)) {
        return false;
      }
    }
    return true;
  }

  // Closing on unread input would reset the connection, and lose a refusal on its way.
  void linger() {
    ::shutdown(fd_, SHUT_WR);
    const Time deadline = os::monotonic_now() + kSecond;
    while (receive(deadline)) {
      received_.clear();
    }
  }

  bool is_readable() const override {
    return taken_ < received_.size() || is_ready(fd_, POLLIN, read_by_);
  }
  bool is_writable() const override { return true; }

  ssize_t read(char* bytes, std::size_t size) override {
    if (taken_ == received_.size()) {
      received_.clear();
      taken_ = 0;
      if (total_ > kLargestHead + kLargestBody || !receive(read_by_)) {
        return -1;
      }
    }
    const std::size_t copied = received_.copy(bytes, size, taken_);
    taken_ += copied;
    return static_cast<ssize_t>(copied);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    write_by_ = std::min(write_by_, os::monotonic_now() + kBodyWithin);
    std::string_view rest(bytes, size);
    while (!rest.empty()) {
      const ssize_t sent = is_ready(fd_, POLLOUT, write_by_)
                               ? ::send(fd_, rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT)
                               : -1;
      if (sent < 0) {
        return -1;
      }
      rest.remove_prefix(static_cast<std::size_t>(sent));
    }
    return static_cast<ssize_t>(size);
  }

  // Nothing here decides by address.
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return fd_; }

 private:
  bool receive(Time deadline) {
    std::array<char, 16384> block{};
    const ssize_t got =
        is_ready(fd_, POLLIN, deadline) ? ::recv(fd_, block.data(), block.size(), 0) : 0;
    if (got > 0) {
      received_.append(block.data(), static_cast<std::size_t>(got));
      total_ += static_cast<std::size_t>(got);
    }
    return got > 0;
  }

  int fd_;
  std::string received_;
  std::size_t taken_ = 0;
  std::size_t total_ = 0;
  Time read_by_ = os::monotonic_now() + kBodyWithin;
  Time write_by_ = kNever;
};

// Ranges can multiply an answer, and the library compresses too slowly for a gateway.
void simplify(httplib::Request& request) {
  request.ranges.clear();
  request.headers.erase("Accept-Encoding");
}

}  // namespace

HttpServer::HttpServer() {
  new_task_queue = [] { return new httplib::ThreadPool(kServerThreads); };
  set_payload_max_length(kLargestBody);
  set_tcp_nodelay(true);
  // By default it would share its port with any other program that asks to.
  set_socket_options([](socket_t socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
}

// Later releases of the library also want the addresses.
template <typename Self>
bool HttpServer::serve_one(Self& self, httplib::Stream& stream) {
  bool closed = false;
  if constexpr (requires { self.process_request(stream, true, closed, simplify); }) {
    return self.process_request(stream, true, closed, simplify);
  } else {
    return self.process_request(stream, "", 0, "", 0, true, closed, simplify);
  }
}

bool HttpServer::process_and_close_socket(socket_t socket) {
  const os::Descriptor owner(socket);
  BoundedStream stream(socket);
  const bool served = stream.receive_head() && serve_one(*this, stream);
  if (served) {
    stream.linger();
  }
  return served;
}

}  // namespace weir::console
