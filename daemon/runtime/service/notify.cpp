#include "service/notify.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "base/value_text.h"
#include "host/log.h"
#include "os/clocks.h"
#include "os/descriptor.h"
#include "service/core.h"

namespace weir::service {
namespace {

constexpr Duration kStatusEvery = 10 * kSecond;
constexpr int kFeedsPerTimeout = 3;
constexpr Duration kLongestWork = 10 * kMinute;

std::string_view from_systemd(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value == nullptr ? "" : value;
}

bool is_supervised() { return !from_systemd("NOTIFY_SOCKET").empty(); }

// If systemd's queue is full it waits a second, or with MSG_DONTWAIT not at all.
bool tell_systemd(std::string_view state, int flags = 0) {
  const std::string_view path = from_systemd("NOTIFY_SOCKET");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() > sizeof address.sun_path) {
    return false;
  }
  path.copy(address.sun_path, path.size());
  if (path.starts_with('@')) {
    address.sun_path[0] = '\0';
  }
  const os::Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!socket.valid()) {
    return false;
  }
  const timeval timeout{.tv_sec = 1};
  ::setsockopt(socket.fd(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  const ssize_t sent =
      ::sendto(socket.fd(), state.data(), state.size(), flags | MSG_NOSIGNAL,
               reinterpret_cast<const sockaddr*>(&address),
               static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
  return sent >= 0;
}

std::string status_line(const DaemonStatus& status) {
  std::size_t raised = 0;
  for (const engine::PipelineStats& pipeline : status.engine.pipelines) {
    raised += pipeline.raised;
  }
  std::string line = fmt::format("STATUS=pipelines: {}, alerts raised: {}",
                                 status.engine.pipelines.size(), raised);
  if (status.failover) {
    line += fmt::format("; role: {}", name_of(status.failover->role));
  }
  for (const delivery::SinkStatus& sink : status.sinks) {
    if (sink.is_broker) {
      line += fmt::format("; broker {} is {}", printable(sink.name),
                          sink.connected ? "connected" : "not connected");
    } else if (!sink.connected) {
      line += fmt::format("; {} {} is failing", sink.is_input ? "input" : "output",
                          printable(sink.name));
    }
  }
  return status.disk.problem.empty() ? line : line + "; the disk is failing";
}

}  // namespace

void notify_still_starting() { tell_systemd("EXTEND_TIMEOUT_USEC=30000000", MSG_DONTWAIT); }

void notify_ready() { tell_systemd("READY=1"); }

void notify_reloading() {
  tell_systemd(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", os::monotonic_now()));
}

void notify_stopping() { tell_systemd("STOPPING=1"); }

Heartbeat::Heartbeat(std::function<bool()> works_elsewhere) {
  if (is_supervised()) {
    next_status_ = 0;
  }
  const Value timeout = parse_number(from_systemd("WATCHDOG_USEC"));
  const Value watched = parse_number(from_systemd("WATCHDOG_PID"));
  if (timeout.is(Type::kInt) && timeout.as_int() > 0 &&
      (watched.is_null() || watched == Value::integer(::getpid()))) {
    feed_every_ = std::clamp(timeout.as_int() / kFeedsPerTimeout, kMillisecond, kDay);
    next_feed_ = os::monotonic_now();
    work_watch_.emplace(feed_every_, [this, elsewhere = std::move(works_elsewhere)](
                                         bool has_worked) { look(has_worked || elsewhere()); });
  }
}

void Heartbeat::feed() {
  looks_since_fed_ = 0;
  tell_systemd("WATCHDOG=1", MSG_DONTWAIT);
}

void Heartbeat::look(bool has_worked) {
  const Duration overdue = os::monotonic_now() - next_feed_;
  if (has_worked && overdue > 0 && overdue < kLongestWork) {
    feed();
  } else if (!is_supervised() && ++looks_since_fed_ > kFeedsPerTimeout) {
    host::write_log(host::Severity::kError,
                    "the pipelines stand still; Weir ends, so that it can be started again");
    std::_Exit(EXIT_FAILURE);
  }
}

Duration Heartbeat::step(Core& core, Time now) {
  if (now >= next_feed_) {
    next_feed_ = now + feed_every_;
    feed();
  }
  if (next_status_ == kNever) {
    return host::wait_until(next_feed_, now);
  }
  const bool ready = core.ready();
  if (std::exchange(was_ready_, ready) != ready || now >= next_status_) {
    next_status_ = now + kStatusEvery;
    if (std::string line = status_line(core.status());
        line != status_ && tell_systemd(line, MSG_DONTWAIT)) {
      status_ = std::move(line);
    }
  }
  return host::wait_until(std::min(next_feed_.load(), next_status_), now);
}

}  // namespace weir::service
