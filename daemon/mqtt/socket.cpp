#include "mqtt/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "os/clocks.h"

namespace weir::mqtt {
namespace {

// Well within the keep-alive, which both sides measure from the last packet.
constexpr Duration kLongestHold = 5 * kSecond;

struct OpenSockets {
  std::mutex mutex;
  std::vector<Socket*> identified;  // Guarded by `mutex`, as are their descriptors.
  std::atomic<int> unidentified = 0;
};

// Never destroyed, as Paho's thread outlives `main`.
OpenSockets& open_sockets() {
  static auto* const sockets = new OpenSockets();
  return *sockets;
}

thread_local int last_shown = -1;

void turn_on(int descriptor, int tcp_option) {
  const int on = 1;
  ::setsockopt(descriptor, IPPROTO_TCP, tcp_option, &on, sizeof on);
}

}  // namespace

Socket::Socket(std::function<bool()> may_read) : may_read_(std::move(may_read)) {
  ++open_sockets().unidentified;
}

Socket::~Socket() {
  OpenSockets& sockets = open_sockets();
  const std::scoped_lock lock(sockets.mutex);
  if (std::erase(sockets.identified, this) == 0) {
    --sockets.unidentified;
  }
}

void Socket::identify() {
  OpenSockets& sockets = open_sockets();
  const std::scoped_lock lock(sockets.mutex);
  descriptor_ = last_shown;
  sockets.identified.push_back(this);
  --sockets.unidentified;
  turn_on(descriptor_, TCP_NODELAY);
}

void Socket::acknowledge_now() const { turn_on(descriptor_, TCP_QUICKACK); }

bool Socket::hold_back(std::span<pollfd> sockets) {
  OpenSockets& open = open_sockets();
  const std::scoped_lock lock(open.mutex);
  bool any = false;
  for (Socket* socket : open.identified) {
    const auto polled = std::ranges::find(sockets, socket->descriptor_, &pollfd::fd);
    if (polled != sockets.end() && socket->is_held_back()) {
      polled->events &= ~POLLIN;
      any = true;
    }
  }
  return any;
}

bool Socket::is_held_back() {
  if (!may_read_()) {
    const Time now = os::monotonic_now();
    held_since_ = std::min(held_since_, now);
    if (now - held_since_ < kLongestHold) {
      return true;
    }
  }
  held_since_ = kNever;
  return false;
}

int Socket::single_out(std::span<pollfd> sockets) {
  if (open_sockets().unidentified == 0) {
    return 0;
  }
  // They take turns, so that a busy one keeps no other waiting.
  const auto last = std::ranges::find(sockets, last_shown, &pollfd::fd);
  const auto start = static_cast<std::size_t>(last - sockets.begin()) + 1;
  int readable = 0;
  for (std::size_t turn = 0; turn < sockets.size(); ++turn) {
    pollfd& socket = sockets[(start + turn) % sockets.size()];
    if (socket.revents != 0 && readable++ == 0) {
      last_shown = socket.fd;
    } else {
      socket.revents = 0;
    }
  }
  return std::max(readable - 1, 0);
}

}  // namespace weir::mqtt
