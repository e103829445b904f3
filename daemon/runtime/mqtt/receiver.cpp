#include "mqtt/receiver.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <ctime>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "mqtt/paho.h"
#include "mqtt/socket.h"
#include "os/clocks.h"

namespace weir::mqtt {

struct Errand::Work {
  Mutex mutex;  // It is held during a run.
  std::function<void()> run ABSL_GUARDED_BY(mutex);
};

namespace {

// In a flood the buffers never run empty, so errands have their turn after this many packets, or
// after this time where each packet waits for the disk.
constexpr int kPacketsBetweenErrands = 32;
constexpr Duration kLongestErrandWait = kMillisecond;

std::atomic<Time> errand_began = kNever;

int wake_descriptor() {
  static const int descriptor = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  return descriptor;
}

timespec to_timespec(Duration length) {
  return {static_cast<time_t>(length / kSecond), static_cast<long>(length % kSecond * 1000)};
}

int plain_poll(std::span<pollfd> sockets, Duration timeout) {
  const timespec limit = to_timespec(timeout);
  return ::ppoll(sockets.data(), sockets.size(), timeout == kNever ? nullptr : &limit, nullptr);
}

// The receiving thread's waits.
class Waiter {
 public:
  void request(const std::shared_ptr<Errand::Work>& work) {
    if (errands_.empty()) {
      errands_due_ = os::monotonic_now() + kLongestErrandWait;
    }
    if (std::ranges::find(errands_, work) == errands_.end()) {
      errands_.push_back(work);
    }
  }

  int poll(std::span<pollfd> sockets, Duration timeout) {
    const Socket::Outlook outlook = Socket::look_ahead(sockets);
    longest_sleep_ = outlook.timeout;
    if (outlook.was_full) {
      wake_sender();  // It passes over a connection that is in the middle of a write.
    }
    if (!outlook.has_input || ++packets_ >= kPacketsBetweenErrands ||
        os::monotonic_now() >= errands_due_) {
      run_errands();
    }
    // One connection's buffer must not keep the others waiting.
    if (!outlook.has_input || sockets.size() > 1) {
      wait(sockets, outlook.has_input ? 0 : std::min(timeout, outlook.timeout));
    }
    int ready = 0;
    for (pollfd& socket : sockets) {
      socket.events |= POLLIN;
      ready += socket.revents != 0 ? 1 : 0;
    }
    may_skip_sleep_ = ready == 0;
    return ready;
  }

  // Paho sleeps whenever it found nothing to read. Only after a poll that did not wait is that
  // needed, lest it spin.
  void sleep(Duration length) {
    run_errands();
    if (!std::exchange(may_skip_sleep_, false)) {
      wait({}, std::min(length, std::exchange(longest_sleep_, kNever)));
    }
  }

 private:
  // Adds to the `revents` of the sockets. A call of `wake_receiver` ends it early.
  void wait(std::span<pollfd> sockets, Duration timeout) {
    polled_.assign(sockets.begin(), sockets.end());
    polled_.push_back({wake_descriptor(), POLLIN, 0});
    if (plain_poll(polled_, timeout) <= 0) {
      return;
    }
    for (std::size_t i = 0; i < sockets.size(); ++i) {
      sockets[i].revents = static_cast<short>(sockets[i].revents | polled_[i].revents);
    }
    if (polled_.back().revents != 0) {
      eventfd_t wakes = 0;
      ::eventfd_read(wake_descriptor(), &wakes);
    }
  }

  void run_errands() {
    packets_ = 0;
    errands_due_ = kNever;
    while (!errands_.empty()) {
      const std::shared_ptr<Errand::Work> work = std::move(errands_.back());
      errands_.pop_back();
      errand_began.store(os::monotonic_now(), std::memory_order_relaxed);
      const MutexLock lock(work->mutex);
      if (work->run) {
        work->run();
      }
      errand_began.store(kNever, std::memory_order_relaxed);
    }
  }

  std::vector<pollfd> polled_;
  std::vector<std::shared_ptr<Errand::Work>> errands_;
  int packets_ = 0;  // Since the errands last had their turn.
  Time errands_due_ = kNever;
  bool may_skip_sleep_ = false;
  Duration longest_sleep_ = kNever;
};

thread_local Waiter waiter;
constinit thread_local bool is_receiver = false;

}  // namespace

Errand::Errand(std::function<void()> work) : work_(std::make_shared<Work>()) {
  const MutexLock lock(work_->mutex);
  work_->run = std::move(work);
}

Errand::~Errand() {
  const MutexLock lock(work_->mutex);
  work_->run = nullptr;
}

bool Errand::request() const {
  if (is_receiver) {
    waiter.request(work_);
  }
  return is_receiver;
}

Duration time_on_errand() {
  const Time began = errand_began.load(std::memory_order_relaxed);
  return began == kNever ? 0 : os::monotonic_now() - began;
}

void wake_receiver() { ::eventfd_write(wake_descriptor(), 1); }

bool is_receiving_thread() { return is_receiver; }

// Before each wait Paho asks, without waiting, which sockets have room to write.
int receiver_poll(std::span<pollfd> sockets, Duration timeout) {
  is_receiver = true;
  if (timeout != 0) {
    return waiter.poll(sockets, timeout < 0 ? kNever : timeout);
  }
  const auto asks_for_room = [](const pollfd& socket) { return socket.events == POLLOUT; };
  if (!std::ranges::all_of(sockets, asks_for_room) || !Socket::have_room(sockets)) {
    return plain_poll(sockets, 0);
  }
  for (pollfd& socket : sockets) {
    socket.revents = POLLOUT;
  }
  return static_cast<int>(sockets.size());
}

int receiver_sleep(Duration length) {
  waiter.sleep(length);
  return 0;
}

}  // namespace weir::mqtt
