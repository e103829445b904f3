#include "mqtt/receiver.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <ctime>
#include <span>
#include <string_view>
#include <utility>

#include "base/time.h"
#include "mqtt/socket.h"
#include "os/clocks.h"

namespace weir::mqtt {
namespace {

constexpr std::size_t kMostSockets = 255;
// Nothing tells the thread when a socket may be read again.
constexpr Duration kAskAgainAfter = 5 * kMillisecond;

bool on_receiving_thread() {
  thread_local const bool receiving = [] {
    std::array<char, 16> name{};
    ::prctl(PR_GET_NAME, name.data());
    return std::string_view(name.data()) == "MQTTAsync_rcv";
  }();
  return receiving;
}

int wake_descriptor() {
  static const int descriptor = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  return descriptor;
}

timespec to_timespec(Duration length) {
  return {static_cast<time_t>(length / kSecond), static_cast<long>(length % kSecond * 1000)};
}

// A negative `patience` is endless.
int plain_poll(std::span<pollfd> sockets, Duration patience) {
  const timespec limit = to_timespec(patience);
  return ::ppoll(sockets.data(), sockets.size(), patience < 0 ? nullptr : &limit, nullptr);
}

// Takes a `wake_receiver` for the end of its patience.
int wakeable_poll(std::span<pollfd> sockets, Duration patience) {
  std::array<pollfd, kMostSockets + 1> all;
  std::ranges::copy(sockets, all.begin());
  pollfd& wake = all[sockets.size()];
  wake = {wake_descriptor(), POLLIN, 0};
  const int ready = plain_poll({all.data(), sockets.size() + 1}, patience);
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

  int poll(std::span<pollfd> sockets, Duration patience) {
    patience = Socket::hold_back(sockets) ? kAskAgainAfter : patience;
    int ready = corked_count_ > 0 && !gatherer_.is_full() ? plain_poll(sockets, 0) : 0;
    if (ready == 0) {
      uncork();
      ready = begin_batch(sockets, patience);
    }
    for (pollfd& socket : sockets) {
      socket.events |= POLLIN;
    }
    const int hidden = ready > 0 ? Socket::single_out(sockets) : 0;
    may_skip_sleep_ = ready == 0 || hidden > 0;
    return ready - hidden;
  }

  // Paho sleeps whenever it found nothing to read. Only after a poll that did not wait is that
  // needed, lest it spin.
  int sleep(Duration length) {
    uncork();
    return std::exchange(may_skip_sleep_, false) ? 0 : wakeable_poll({}, length);
  }

 private:
  int begin_batch(std::span<pollfd> sockets, Duration patience) {
    if (const Duration nap = gatherer_.end_batch(os::monotonic_now()); nap > 0) {
      wakeable_poll({}, nap);
      patience = 0;  // The nap may have used up a wake.
    }
    const int ready = wakeable_poll(sockets, patience);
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

int replacement_poll(pollfd* sockets, nfds_t count, int milliseconds) {
  if (milliseconds == 0 || count > kMostSockets || !on_receiving_thread()) {
    return plain_poll({sockets, count}, milliseconds * kMillisecond);
  }
  return waiter.poll({sockets, count}, milliseconds * kMillisecond);
}

int replacement_usleep(useconds_t microseconds) {
  if (!on_receiving_thread()) {
    const timespec length = to_timespec(microseconds);
    return ::nanosleep(&length, nullptr);
  }
  return waiter.sleep(microseconds);
}

}  // namespace weir::mqtt
