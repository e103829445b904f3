#include "control/connection.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace weir::control {

Connection::Connection(os::Descriptor socket, std::shared_ptr<Reply> reply, Time now)
    : socket_(std::move(socket)), reply_(std::move(reply)), last_progress_(now) {}

pollfd Connection::interest() const {
  const int events = (reading_ ? POLLIN : 0) | (lines_.empty() ? 0 : POLLOUT);
  return {.fd = socket_.fd(), .events = static_cast<short>(events)};
}

Time Connection::deadline() const {
  const bool is_waited_for =
      reading_ || (!lines_.empty() && reply_->phase() == Reply::Phase::kFinished);
  return socket_.valid() && is_waited_for ? last_progress_ + kTimeout : kNever;
}

std::optional<std::string> Connection::read(int events) {
  if (!reading_ || events == 0) {
    // A client that has only shut down its sending side shows neither of these.
    if ((events & (POLLHUP | POLLERR)) != 0) {
      socket_ = os::Descriptor();
    }
    return std::nullopt;
  }
  std::array<char, 4096> block{};
  const ssize_t got = ::recv(socket_.fd(), block.data(), block.size(), 0);
  if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
    return std::nullopt;
  }
  request_.append(block.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  const std::size_t end = std::min(request_.find('\n'), request_.size());
  if (end > kLongestRequest) {
    refuse(fmt::format("a request may have at most {} bytes", kLongestRequest));
  } else if (end < request_.size() || got <= 0) {
    reading_ = false;
    return request_.substr(0, end);
  }
  return std::nullopt;
}

void Connection::write(Time now) {
  if (reading_ && now >= deadline()) {
    refuse("no whole request came in time");
  }
  while (socket_.valid() && (sent_ < lines_.size() || refill(now))) {
    const ssize_t put = ::send(socket_.fd(), &lines_[sent_], lines_.size() - sent_, MSG_NOSIGNAL);
    if (put < 0) {
      if ((errno != EAGAIN && errno != EINTR) || now >= deadline()) {
        socket_ = os::Descriptor();
      }
      return;
    }
    sent_ += static_cast<std::size_t>(put);
    last_progress_ = now;
  }
}

bool Connection::refill(Time now) {
  // Asked first, as the last line may be added at any moment.
  const bool finished = reply_->phase() == Reply::Phase::kFinished;
  reply_->take().swap(lines_);
  sent_ = 0;
  if (!lines_.empty()) {
    last_progress_ = now;
  } else if (finished) {
    socket_ = os::Descriptor();
  }
  return !lines_.empty();
}

bool Connection::is_over() const {
  return !socket_.valid() && reply_->phase() != Reply::Phase::kAwaited;
}

void Connection::refuse(std::string message) {
  reading_ = false;
  reply_->finish(Failure{Failure::Code::kBadRequest, std::move(message)});
}

}  // namespace weir::control
