#include "mqtt/receiver.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <ctime>
#include <span>
#include <utility>

#include "base/time.h"
#include "mqtt/socket.h"
#include "os/clocks.h"

namespace weir::mqtt {
namespace {

constexpr std::size_t kMostSockets = 255;
// Nothing tells the thread when a socket may be read again.
constexpr Duration kAskAgainAfter = 5 * kMillisecond;

int wake_descriptor() {
  static const int descriptor = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  return descriptor;
}

timespec to_timespec(Duration length) {
  return {static_cast<time_t>(length / kSecond), static_cast<long>(length % kSecond * 1000)};
}

int plain_poll(std::span<pollfd> sockets, Duration timeout) {
  const timespec limit = to_timespec(timeout);
  return ::ppoll(sockets.data(), sockets.size(), timeout < 0 ? nullptr : &limit, nullptr);
}

// A call of `wake_receiver` ends the wait as if it had timed out.
int wakeable_poll(std::span<pollfd> sockets, Duration timeout) {
  std::array<pollfd, kMostSockets + 1> all;
  std::ranges::copy(sockets, all.begin());
  pollfd& wake = all[sockets.size()];
  wake = {wake_descriptor(), POLLIN, 0};
  const int ready = plain_poll({all.data(), sockets.size() + 1}, timeout);
  std::copy_n(all.begin(), sockets.size(), sockets.begin());
  if (ready <= 0 || wake.revents == 0) {
    return ready;
  }
  eventfd_t wakes = 0;
  ::eventfd_read(wake.fd, &wakes);
  return ready - 1;
}

// The receiving thread's waits.
class Waiter {
 public:
  void count(Gatherer::Window* window) { gatherer_.count(window); }

  int poll(std::span<pollfd> sockets, Duration timeout) {
    timeout = Socket::hold_back(sockets) ? kAskAgainAfter : timeout;
    int ready = corked_count_ > 0 && !gatherer_.is_full() ? plain_poll(sockets, 0) : 0;
    if (ready == 0) {
      uncork();
      ready = begin_batch(sockets, timeout);
    }
    for (pollfd& socket : sockets) {
      socket.events |= POLLIN;
    }
    may_skip_sleep_ = ready == 0;
    return ready;
  }

  // Paho sleeps whenever it found nothing to read. Only after a poll that did not wait is that
  // needed, lest it spin.
  int sleep(Duration length) {
    uncork();
    return std::exchange(may_skip_sleep_, false) ? 0 : wakeable_poll({}, length);
  }

 private:
  int begin_batch(std::span<pollfd> sockets, Duration timeout) {
    if (const Duration nap = gatherer_.end_batch(os::monotonic_now()); nap > 0) {
      wakeable_poll({}, nap);
      timeout = 0;  // The nap may have used up a wake.
    }
    const int ready = wakeable_poll(sockets, timeout);
    if (ready > 0 && gatherer_.is_busy()) {
      cork(sockets);
    }
    return ready;
  }

  // The kernel holds back what is written to a corked socket, and then sends it in one packet.
  void cork(std::span<const pollfd> sockets) {
    for (const pollfd& socket : sockets) {
      set_cork(socket.fd, 1);
      corked_.at(corked_count_++) = socket.fd;
    }
  }
  void uncork() {
    while (corked_count_ > 0) {
      set_cork(corked_.at(--corked_count_), 0);
    }
  }
  static void set_cork(int socket, int on) {
    ::setsockopt(socket, IPPROTO_TCP, TCP_CORK, &on, sizeof on);
  }

  Gatherer gatherer_;
  std::array<int, kMostSockets> corked_{};
  std::size_t corked_count_ = 0;
  bool may_skip_sleep_ = false;
};

thread_local Waiter waiter;

}  // namespace

void wake_receiver() { ::eventfd_write(wake_descriptor(), 1); }

void count_received(Gatherer::Window* window) { waiter.count(window); }

// Paho also asks, without waiting, which sockets have room to write.
int receiver_poll(std::span<pollfd> sockets, Duration timeout) {
  return timeout == 0 || sockets.size() > kMostSockets ? plain_poll(sockets, timeout)
                                                       : waiter.poll(sockets, timeout);
}

int receiver_sleep(Duration length) { return waiter.sleep(length); }

}  // namespace weir::mqtt
