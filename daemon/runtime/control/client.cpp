#include "control/client.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "base/time_text.h"
#include "control/queries.h"
#include "durability/saved_state.h"
#include "host/log.h"

namespace weir::control {
namespace {

Failure unreadable_answer() {
  return {Failure::Code::kVersion, "the daemon's answer cannot be read; is it another version?"};
}

Answer read_answer(std::string_view line) {
  Result<Document> answer = Document::parse(line);
  if (answer && (*answer)["error"].is(Type::kMap)) {
    return read_failure((*answer)["error"]);
  }
  if (!answer || !(*answer)["result"].is(Type::kMap)) {
    return unreadable_answer();
  }
  return std::move(*answer);
}

class VisitorLog final : public host::Log {
 public:
  void log(host::Severity severity, std::string_view line) override {
    host::write_log(severity, line);
  }
};

}  // namespace

Answer Client::ask(const std::string& state_folder, std::string_view request, Duration within) {
  Result<os::Descriptor, Failure> socket = connect_to(state_folder, within);
  if (!socket) {
    return socket.error();
  }
  socket_ = std::move(*socket);
  // A daemon that turns the request away closes early, and its reason can still be read.
  ::send(socket_.fd(), request.data(), request.size(), MSG_NOSIGNAL);
  const auto line = next_line(os::monotonic_now() + within);
  if (!line) {
    return line.error();
  }
  if (!*line) {
    return Failure{Failure::Code::kUnavailable, "the daemon has not answered within " +
                                                    format_duration(within) +
                                                    "; it may yet do what was asked"};
  }
  return read_answer(**line);
}

Result<Client::Event, Failure> Client::next(Time deadline) {
  const auto read = next_line(deadline);
  if (!read) {
    return read.error();
  }
  if (!*read) {
    return Event{};
  }
  const std::string_view line = **read;
  if (line.starts_with(kItemPrefix) && line.ends_with('}')) {
    return Event{Event::Kind::kItem,
                 line.substr(kItemPrefix.size(), line.size() - kItemPrefix.size() - 1)};
  }
  const Result<Document> other = Document::parse(line);
  if (!other) {
    return unreadable_answer();
  }
  if (const Value lost = (*other)["lost"]; lost.is(Type::kInt)) {
    return Event{.kind = Event::Kind::kLoss, .lost = static_cast<std::uint64_t>(lost.as_int())};
  }
  if (const Value error = (*other)["error"]; error.is(Type::kMap)) {
    return read_failure(error);
  }
  return Event{};
}

Result<std::optional<std::string_view>, Failure> Client::next_line(Time deadline) {
  while (true) {
    if (const std::size_t end = received_.find('\n', searched_); end != std::string::npos) {
      const auto line = std::string_view(received_).substr(consumed_, end - consumed_);
      consumed_ = searched_ = end + 1;
      return std::optional(line);
    }
    received_.erase(0, std::exchange(consumed_, 0));
    searched_ = received_.size();
    pollfd polled{.fd = socket_.fd(), .events = POLLIN};
    if (::poll(&polled, 1, os::milliseconds_until(deadline)) <= 0) {
      return std::optional<std::string_view>();
    }
    std::array<char, 16384> block{};
    const ssize_t got = ::recv(socket_.fd(), block.data(), block.size(), 0);
    if (got <= 0) {
      return Failure{Failure::Code::kUnavailable, "the daemon has gone away"};
    }
    received_.append(block.data(), static_cast<std::size_t>(got));
  }
}

Answer ask_snapshot(const std::string& state_folder, std::string_view request) {
  const Result<Document, Failure> query = read_request(request);
  if (!query) {
    return query.error();
  }
  VisitorLog log;
  const auto saved = durability::read_saved_state(store::real_files(), state_folder, log);
  if (!saved) {
    return Failure{Failure::Code::kNoDaemon,
                   "no daemon is running, and " + saved.error().message + "; check --state-dir"};
  }
  input::Machine& machine = **saved;
  const auto status = [&] {
    return service::DaemonStatus{.now = machine.now(),
                                 .outputs = machine.outbox().total(),
                                 .losses = machine.losses().all(),
                                 .quarantines = machine.quarantines(),
                                 .engine = machine.engine().stats()};
  };
  return read_answer(answer_line(answer_query(*query, {.machine = machine,
                                                       .state_folder = state_folder,
                                                       .status = status,
                                                       .wall = os::wall_now()})));
}

}  // namespace weir::control
