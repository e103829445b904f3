#include "modbus/descriptor.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <stdexcept>
#include <string>
#include <system_error>

namespace weir::shipped::modbus {
namespace {

// False if the time came first.
bool await(int descriptor, short events, Clock::time_point time) {
  pollfd watched{descriptor, events, 0};
  int ready = 0;
  do {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(time - Clock::now());
    ready = ::poll(&watched, 1, std::max(0, static_cast<int>(left.count())));
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

// 0, or the error's number.
int connect_socket(int socket, const addrinfo& to, Clock::duration timeout) {
  if (socket < 0 || (::connect(socket, to.ai_addr, to.ai_addrlen) != 0 && errno != EINPROGRESS)) {
    return errno;
  }
  int failure = ETIMEDOUT;
  socklen_t size = sizeof failure;
  if (await(socket, POLLOUT, Clock::now() + timeout)) {
    ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &failure, &size);
  }
  return failure;
}

}  // namespace

Descriptor Descriptor::connect(const Address& address, Clock::duration timeout) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int failure = ::getaddrinfo(address.place.c_str(), std::to_string(address.port).c_str(),
                                        &wanted, &first);
      failure != 0) {
    throw std::runtime_error("cannot find " + address.place + ": " + ::gai_strerror(failure));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(first, ::freeaddrinfo);
  int failure = 0;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    Descriptor socket(::socket(each->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    failure = connect_socket(socket.number(), *each, timeout);
    if (failure == 0) {
      const int on = 1;
      ::setsockopt(socket.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      // A gateway whose cable is pulled would else look like silent devices for a quarter hour.
      const unsigned milliseconds = 10'000;
      ::setsockopt(socket.number(), IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds,
                   sizeof milliseconds);
      return socket;
    }
  }
  throw std::system_error(failure, std::generic_category(), "cannot connect");
}

Descriptor Descriptor::lock_serial_port(const Address& address) {
  Descriptor port(::open(address.place.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  if (port.number() < 0) {
    const int failure = errno;
    throw std::system_error(failure, std::generic_category(), "cannot open " + address.place);
  }
  if (::isatty(port.number()) == 0) {
    throw std::runtime_error(address.place + " is no serial port");
  }
  if (::flock(port.number(), LOCK_EX | LOCK_NB) != 0) {
    throw std::runtime_error(address.place + " is in use by another program");
  }
  return port;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    ::close(number_);
  }
}

bool Descriptor::discard_until(Clock::time_point time) const {
  // A line that never falls quiet must not hold the caller for ever.
  const Clock::time_point latest = std::max(time, Clock::now()) + std::chrono::milliseconds(100);
  std::array<char, 512> bytes{};
  while (Clock::now() < latest && await(number_, POLLIN, time)) {
    const ssize_t count = ::read(number_, bytes.data(), bytes.size());
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
      return false;
    }
  }
  return true;
}

}  // namespace weir::shipped::modbus
