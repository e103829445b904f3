#include "mqtt/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "os/clocks.h"

namespace weir::mqtt {
namespace {

// Well within the keep-alive, which both sides measure from the last packet.
constexpr Duration kLongestHold = 5 * kSecond;

struct OpenSockets {
  Mutex mutex;
  std::vector<Socket*> attached ABSL_GUARDED_BY(mutex);  // It also guards their descriptors.
};

// Never destroyed, as Paho's thread outlives `main`.
OpenSockets& open_sockets() {
  static auto* const sockets = new OpenSockets();
  return *sockets;
}

void turn_on(int descriptor, int tcp_option) {
  const int on = 1;
  ::setsockopt(descriptor, IPPROTO_TCP, tcp_option, &on, sizeof on);
}

}  // namespace

Socket::Socket(std::function<bool()> may_read) : may_read_(std::move(may_read)) {}

Socket::~Socket() {
  OpenSockets& sockets = open_sockets();
  const MutexLock lock(sockets.mutex);
  std::erase(sockets.attached, this);
}

void Socket::attach(int descriptor) {
  OpenSockets& sockets = open_sockets();
  const MutexLock lock(sockets.mutex);
  descriptor_ = descriptor;
  sockets.attached.push_back(this);
  turn_on(descriptor_, TCP_NODELAY);
}

void Socket::acknowledge_now() const { turn_on(descriptor_, TCP_QUICKACK); }

bool Socket::hold_back(std::span<pollfd> sockets) {
  OpenSockets& open = open_sockets();
  const MutexLock lock(open.mutex);
  bool any = false;
  for (Socket* socket : open.attached) {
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

}  // namespace weir::mqtt
