#include "mqtt/socket.h"

#include <absl/container/flat_hash_map.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string>
#include <utility>

#include "base/mutex.h"
#include "mqtt/ack_batch.h"
#include "mqtt/receiver.h"
#include "os/clocks.h"

namespace weir::mqtt {
namespace {

// Well within the keep-alive, which both sides measure from the last packet.
constexpr Duration kLongestHold = 5 * kSecond;
// Nothing tells the receiving thread when a socket may be read again, or has room.
constexpr Duration kAskAgainAfter = 5 * kMillisecond;
// A PUBACK inside a WebSocket frame inside a TLS record is no longer.
constexpr std::size_t kLongestAcknowledgement = 128;

void turn_on(int descriptor, int tcp_option) {
  const int on = 1;
  ::setsockopt(descriptor, IPPROTO_TCP, tcp_option, &on, sizeof on);
}

ssize_t plain_write(int descriptor, std::span<const iovec> parts) {
  return ::writev(descriptor, parts.data(), static_cast<int>(parts.size()));
}

}  // namespace

// Once it is attached, it is used only under the mutex of `attached`.
class Socket::Stream {
 public:
  explicit Stream(std::function<bool()> may_read) : may_read_(std::move(may_read)) {}

  ssize_t read(int descriptor, std::span<char> into);
  ssize_t write(int descriptor, std::span<const iovec> parts, bool may_wait);
  // Returns whether nothing is left.
  bool send_held(int descriptor);
  bool is_full() const { return is_in_mid_write_ || is_holding_for_room_; }
  void acknowledge_soon() { owes_tcp_ack_ = true; }
  void note_input_in_paho(bool has_some) { has_input_in_paho_ = has_some; }
  void look_ahead(pollfd& socket, Time now, Outlook& outlook);

 private:
  std::size_t take_unread(std::span<char> into);
  bool is_held_back(Time now);
  void note_if_full();

  std::function<bool()> may_read_;
  Time held_back_since_ = kNever;
  std::array<char, 4096> buffer_{};
  std::span<const char> unread_;  // Within the buffer.
  std::string held_;              // Paho takes these bytes for written.
  AckBatch batch_;
  bool has_input_in_paho_ = false;
  bool owes_tcp_ack_ = false;
  bool is_in_mid_write_ = false;      // Paho's last write fell short, so it has the rest to write.
  bool is_holding_for_room_ = false;  // The kernel would not take all that is held.
  bool was_full_ = false;
};

struct Socket::Attached {
  Stream* find(int descriptor) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    const auto found = streams.find(descriptor);
    return found != streams.end() ? found->second : nullptr;
  }

  Mutex mutex;
  absl::flat_hash_map<int, Stream*> streams ABSL_GUARDED_BY(mutex);  // By descriptor.
};

std::size_t Socket::Stream::take_unread(std::span<char> into) {
  const std::size_t size = std::min(into.size(), unread_.size());
  std::ranges::copy(unread_.first(size), into.begin());
  unread_ = unread_.subspan(size);
  return size;
}

// It falls short only where the kernel would, as Paho's WebSocket code copes badly with that.
ssize_t Socket::Stream::read(int descriptor, std::span<char> into) {
  std::size_t taken = take_unread(into);
  if (const std::span<char> rest = into.subspan(taken); !rest.empty()) {
    const bool is_direct = rest.size() >= buffer_.size();
    const std::span<char> target = is_direct ? rest : std::span<char>(buffer_);
    const ssize_t got = ::recv(descriptor, target.data(), target.size(), 0);
    if (got <= 0) {
      return taken > 0 ? static_cast<ssize_t>(taken) : got;
    }
    if (is_direct) {
      return static_cast<ssize_t>(taken) + got;
    }
    unread_ = target.first(static_cast<std::size_t>(got));
    taken += take_unread(rest);
  }
  return static_cast<ssize_t>(taken);
}

ssize_t Socket::Stream::write(int descriptor, std::span<const iovec> parts, bool may_wait) {
  std::size_t size = 0;
  for (const iovec& part : parts) {
    size += part.iov_len;
  }
  if (may_wait && !is_full() && size <= kLongestAcknowledgement) {
    for (const iovec& part : parts) {
      held_.append(static_cast<const char*>(part.iov_base), part.iov_len);
    }
    if (batch_.add(os::monotonic_now())) {
      send_held(descriptor);
    }
    return static_cast<ssize_t>(size);
  }
  const bool is_next = send_held(descriptor);
  const ssize_t written = is_next ? plain_write(descriptor, parts) : -1;
  const int error = is_next ? errno : EAGAIN;
  is_in_mid_write_ = std::cmp_not_equal(written, size);
  note_if_full();
  errno = error;
  return written;
}

// On a broken connection the bytes are dropped, and Paho learns of it from its next call.
bool Socket::Stream::send_held(int descriptor) {
  if (held_.empty()) {
    return true;
  }
  batch_.clear();
  const ssize_t sent = ::send(descriptor, held_.data(), held_.size(), MSG_NOSIGNAL);
  if (sent >= 0) {
    held_.erase(0, static_cast<std::size_t>(sent));
  } else if (errno != EAGAIN && errno != EINTR) {
    held_.clear();
  }
  is_holding_for_room_ = !held_.empty();
  note_if_full();
  return held_.empty();
}

// It is the receiving thread that finishes a write which fell short.
void Socket::Stream::note_if_full() {
  if (is_full() && !std::exchange(was_full_, true)) {
    wake_receiver();
  }
}

bool Socket::Stream::is_held_back(Time now) {
  if (!may_read_()) {
    held_back_since_ = std::min(held_back_since_, now);
    if (now - held_back_since_ < kLongestHold) {
      return true;
    }
  }
  held_back_since_ = kNever;
  return false;
}

void Socket::Stream::look_ahead(pollfd& socket, Time now, Outlook& outlook) {
  const bool is_held = is_held_back(now);
  if (is_held) {
    socket.events &= ~POLLIN;
  } else if (!unread_.empty() || has_input_in_paho_) {
    socket.revents = POLLIN;
    outlook.has_input = true;
  }
  if (is_held || is_full()) {
    send_held(socket.fd);
  } else if (unread_.empty()) {
    if (const Duration wait = batch_.may_wait(now); wait > 0) {
      outlook.timeout = std::min(outlook.timeout, wait);
    } else {
      send_held(socket.fd);
    }
  }
  if (unread_.empty() && std::exchange(owes_tcp_ack_, false)) {
    turn_on(socket.fd, TCP_QUICKACK);
  }
  const bool was_full = std::exchange(was_full_, is_full());
  outlook.was_full = outlook.was_full || was_full;
  if (is_held || was_full) {
    outlook.timeout = std::min(outlook.timeout, kAskAgainAfter);
  }
}

// Never destroyed, as Paho's threads outlive `main`.
Socket::Attached& Socket::attached() {
  static auto* const sockets = new Attached();
  return *sockets;
}

Socket::Socket(std::function<bool()> may_read)
    : stream_(std::make_unique<Stream>(std::move(may_read))) {}

Socket::~Socket() {
  Attached& all = attached();
  const MutexLock lock(all.mutex);
  if (all.find(descriptor_) == stream_.get()) {
    all.streams.erase(descriptor_);
  }
}

void Socket::attach(int descriptor) {
  Attached& all = attached();
  const MutexLock lock(all.mutex);
  descriptor_ = descriptor;
  all.streams[descriptor] = stream_.get();
  turn_on(descriptor_, TCP_NODELAY);
}

void Socket::acknowledge_soon() {
  const MutexLock lock(attached().mutex);
  stream_->acknowledge_soon();
}

ssize_t Socket::read(int descriptor, std::span<char> into) {
  Attached& all = attached();
  const MutexLock lock(all.mutex);
  Stream* stream = all.find(descriptor);
  return stream != nullptr ? stream->read(descriptor, into)
                           : ::recv(descriptor, into.data(), into.size(), 0);
}

ssize_t Socket::write(int descriptor, std::span<const iovec> parts, bool may_wait) {
  Attached& all = attached();
  const MutexLock lock(all.mutex);
  Stream* stream = all.find(descriptor);
  return stream != nullptr ? stream->write(descriptor, parts, may_wait)
                           : plain_write(descriptor, parts);
}

void Socket::note_input_in_paho(int descriptor, bool has_some) {
  Attached& all = attached();
  const MutexLock lock(all.mutex);
  if (Stream* stream = all.find(descriptor)) {
    stream->note_input_in_paho(has_some);
  }
}

void Socket::detach(int descriptor) {
  Attached& all = attached();
  const MutexLock lock(all.mutex);
  if (Stream* stream = all.find(descriptor)) {
    stream->send_held(descriptor);
    all.streams.erase(descriptor);
  }
}

bool Socket::have_room(std::span<const pollfd> sockets) {
  Attached& all = attached();
  const MutexLock lock(all.mutex);
  bool has_room = true;
  for (const pollfd& socket : sockets) {
    const Stream* stream = all.find(socket.fd);
    has_room = has_room && stream != nullptr && !stream->is_full();
  }
  return has_room;
}

Socket::Outlook Socket::look_ahead(std::span<pollfd> sockets) {
  const Time now = os::monotonic_now();
  Attached& all = attached();
  const MutexLock lock(all.mutex);
  Outlook outlook;
  for (pollfd& socket : sockets) {
    socket.revents = 0;
    if (Stream* stream = all.find(socket.fd)) {
      stream->look_ahead(socket, now, outlook);
    }
  }
  return outlook;
}

}  // namespace weir::mqtt
