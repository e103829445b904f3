#include "server.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace weir::http {
namespace {

using shipped::require;
using namespace std::chrono_literals;

// It holds the head, which must fit, and a piece of the body.
constexpr std::size_t kMemoryOfConnection = std::size_t{16} << 10;
// For those that are accepted while others are being closed to make room.
constexpr std::size_t kSpareConnections = 16;
constexpr std::size_t kMostLingering = 32;
constexpr auto kLongestIdle = 75s;
constexpr auto kLongestLinger = 2s;
constexpr auto kLookEvery = 250ms;
constexpr auto kWaitForOtherSources = 200ms;
constexpr auto kKeepStoppedRoute = 10s;

std::atomic<std::size_t> server_count = 0;

// The servers share half of the files that the process may open, so that their clients can never
// keep the journal, a broker or another input from opening one.
std::size_t affordable_connections() {
  constexpr rlim_t kAmple = 1'000'000;
  constexpr std::size_t kBeside = kSpareConnections + kMostLingering;
  rlimit files{.rlim_cur = kAmple, .rlim_max = kAmple};
  ::getrlimit(RLIMIT_NOFILE, &files);
  const std::size_t share = static_cast<std::size_t>(std::min(files.rlim_cur, kAmple)) / 2 /
                            std::max<std::size_t>(server_count, 1);
  return std::max(share, kBeside + kSpareConnections) - kBeside;
}

// The library has much to say about bad clients, but only its reason for not starting is of use.
[[gnu::format(printf, 2, 0)]] void keep_first_line(void* context, const char* format,
                                                   va_list arguments) {
  if (std::string& kept = *static_cast<std::string*>(context); kept.empty()) {
    std::array<char, 160> line{};
    std::vsnprintf(line.data(), line.size(), format, arguments);
    kept = shipped::trimmed(line.data());
  }
}

// A path is split before it is decoded, so that `%2F` and `%00` cannot change its shape.
std::size_t leave_escaped(void* /*context*/, MHD_Connection* /*connection*/, char* text) {
  return std::strlen(text);
}

MHD_OptionItem text_item(MHD_OPTION option, const char* text) {
  return {option, 0, const_cast<char*>(text)};
}

}  // namespace

void Server::Connection::allow(Clock::duration length) {
  since = Clock::now();
  deadline = since + length;
}

// The library then finds the socket at its end, and cleans up as usual.
void Server::Connection::cut() {
  is_cut = true;
  ::shutdown(socket, SHUT_RDWR);
}

Server::Server(const Address& address, ServerSettings settings, const RoutePtr& first)
    : settings_(std::move(settings)), routes_{first} {
  start(address);
  wake_ = ::eventfd(0, EFD_CLOEXEC);
  if (wake_ < 0) {
    const int cause = errno;
    mhd_.MHD_stop_daemon(daemon_);
    throw std::system_error(cause, std::generic_category(), "cannot listen");
  }
  ++server_count;
  thread_ = std::thread(&Server::serve, this);
  pthread_setname_np(thread_.native_handle(), "weir-http");
}

void Server::start(const Address& address) {
  const bool has_tls = !settings_.certificate.empty();
  std::vector<MHD_OptionItem> options{
      {MHD_OPTION_CONNECTION_MEMORY_LIMIT, kMemoryOfConnection, nullptr},
      {MHD_OPTION_CONNECTION_LIMIT,
       static_cast<std::intptr_t>(most_connections() + kSpareConnections), nullptr}};
  if (has_tls) {
    options.push_back(text_item(MHD_OPTION_HTTPS_MEM_CERT, settings_.certificate.c_str()));
    options.push_back(text_item(MHD_OPTION_HTTPS_MEM_KEY, settings_.key.c_str()));
    options.push_back(text_item(MHD_OPTION_HTTPS_PRIORITIES, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"));
  }
  options.push_back({MHD_OPTION_END, 0, nullptr});
  unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG;
  flags |= has_tls ? unsigned{MHD_USE_TLS} : 0;
  flags |= address.is_v6() ? unsigned{MHD_USE_DUAL_STACK} : 0;
  daemon_ = mhd_.MHD_start_daemon(flags, address.port(), nullptr, nullptr, on_request, this,     //
                                  MHD_OPTION_EXTERNAL_LOGGER, keep_first_line, &start_failure_,  //
                                  MHD_OPTION_SOCK_ADDR, address.get(),                           //
                                  MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, nullptr,          //
                                  MHD_OPTION_NOTIFY_CONNECTION, on_connection, this,             //
                                  MHD_OPTION_URI_LOG_CALLBACK, on_request_line, this,            //
                                  MHD_OPTION_NOTIFY_COMPLETED, on_completed, this,               //
                                  MHD_OPTION_ARRAY, options.data(), MHD_OPTION_END);
  require(daemon_ != nullptr,
          "cannot listen on " + address.text() + ": " + start_failure_ +
              (has_tls ? " (TLS needs a certificate and its key, as PEM)" : ""));
}

Server::~Server() {
  ::eventfd_write(wake_, 1);
  thread_.join();
  // The library must not be stopped with a suspended connection.
  release_held(true);
  mhd_.MHD_run(daemon_);
  mhd_.MHD_stop_daemon(daemon_);
  for (const Lingering& each : lingering_) {
    ::close(each.socket);
  }
  ::close(wake_);
  --server_count;
}

void Server::add(const RoutePtr& route, const ServerSettings& settings) {
  require(settings == settings_,
          "another source listens at this address, with another certificate, `timeout` or "
          "`max_connections`");
  const std::scoped_lock lock(mutex_);
  std::erase_if(routes_, [&](const RoutePtr& each) {
    return !each->inlet && (each->source == route->source || each->path.is_like(route->path));
  });
  require(std::ranges::none_of(
              routes_, [&](const RoutePtr& each) { return each->path.is_like(route->path); }),
          "another source has this address and path");
  routes_.push_back(route);
}

bool Server::remove(const RoutePtr& route) {
  const std::scoped_lock lock(mutex_);
  route->inlet.reset();
  route->kept_until = Clock::now() + kKeepStoppedRoute;
  return any_running(routes_) != nullptr;
}

void Server::set_token(Route& route, std::optional<std::string> token) {
  const std::scoped_lock lock(mutex_);
  route.token = std::move(token);
}

void Server::serve() {
  const int events = mhd_.MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
  std::vector<pollfd> watched{{wake_, POLLIN, 0}};
  ::poll(watched.data(), watched.size(), static_cast<int>(kWaitForOtherSources.count()));
  int milliseconds = 0;
  do {
    {
      const std::scoped_lock lock(mutex_);
      std::erase_if(routes_, [](const RoutePtr& each) { return Clock::now() >= each->kept_until; });
      release_held(false);
      mhd_.MHD_run(daemon_);
      enforce_deadlines();
      drain_lingering();
      milliseconds = milliseconds_to_wait();
      watched.assign({{wake_, POLLIN, 0}, {events, POLLIN, 0}});
      for (const Lingering& each : lingering_) {
        watched.push_back({each.socket, POLLIN, 0});
      }
    }
    ::poll(watched.data(), watched.size(), milliseconds);
  } while (watched.front().revents == 0);
}

int Server::milliseconds_to_wait() const {
  MHD_UNSIGNED_LONG_LONG wanted = 0;
  if (mhd_.MHD_get_timeout(daemon_, &wanted) == MHD_YES && wanted == 0) {
    return 0;
  }
  if (!held_.empty()) {
    return 2;
  }
  return connections_.empty() && lingering_.empty() ? -1 : static_cast<int>(kLookEvery.count());
}

void Server::enforce_deadlines() {
  const Clock::time_point now = Clock::now();
  if (now < next_look_) {
    return;
  }
  next_look_ = now + kLookEvery / 2;
  for (auto& [handle, connection] : connections_) {
    if (now >= connection.deadline && !connection.is_held) {
      connection.cut();
    }
  }
}

void Server::release_held(bool all) {
  std::erase_if(held_, [&](MHD_Connection* handle) {
    Connection& connection = connections_.at(handle);
    if (!all && connection.request->awaits_standby() && Clock::now() < connection.deadline) {
      return false;
    }
    connection.request->give_up_waiting();
    connection.is_held = false;
    connection.allow(settings_.timeout);
    mhd_.MHD_resume_connection(handle);
    return true;
  });
}

void Server::drain_lingering() {
  lingering_.remove_if([](const Lingering& each) {
    constexpr std::size_t kAtOnce = std::size_t{1} << 20;
    // With MSG_TRUNC, TCP discards the bytes.
    const ssize_t got = ::recv(each.socket, nullptr, kAtOnce, MSG_DONTWAIT | MSG_TRUNC);
    const bool is_over = got == 0 || (got < 0 && errno != EAGAIN) || Clock::now() >= each.deadline;
    if (is_over) {
      ::close(each.socket);
    }
    return is_over;
  });
}

std::size_t Server::most_connections() const {
  return std::min(settings_.most_connections, affordable_connections());
}

// One that has no request under way goes first.
void Server::make_room() {
  const auto rank = [](const Connection& each) {
    return std::pair(each.request.has_value(), each.since);
  };
  std::size_t open = 0;
  Connection* longest = nullptr;
  for (auto& [handle, each] : connections_) {
    open += each.is_cut ? 0 : 1;
    if (!each.is_cut && !each.is_held && (longest == nullptr || rank(each) < rank(*longest))) {
      longest = &each;
    }
  }
  if (open >= most_connections() && longest != nullptr) {
    longest->cut();
    if (const RoutePtr route = any_running(routes_)) {
      route->inlet->warn(open >= settings_.most_connections
                             ? "closed a connection, since `max_connections` are open"
                             : "closed a connection, since the limit on open files allows no more");
    }
  }
}

void Server::on_connection(void* self, MHD_Connection* handle, void** /*context*/,
                           MHD_ConnectionNotificationCode code) {
  Server& server = *static_cast<Server*>(self);
  if (code == MHD_CONNECTION_NOTIFY_STARTED) {
    if (server.connections_.size() >= server.most_connections()) {
      server.make_room();
    }
    Connection& connection = server.connections_[handle];
    connection.socket =
        server.mhd_.MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    connection.allow(server.settings_.timeout);
    return;
  }
  const Connection& closed = server.connections_[handle];
  if (closed.may_linger && !closed.is_cut && server.lingering_.size() < kMostLingering) {
    if (const int copy = ::fcntl(closed.socket, F_DUPFD_CLOEXEC, 0); copy >= 0) {
      server.lingering_.push_back({copy, Clock::now() + kLongestLinger});
    }
  }
  server.connections_.erase(handle);
}

void* Server::on_request_line(void* self, const char* /*target*/, MHD_Connection* handle) {
  Server& server = *static_cast<Server*>(self);
  Connection& connection = server.connections_.at(handle);
  connection.deadline = std::min(connection.deadline, Clock::now() + server.settings_.timeout);
  connection.may_linger = true;
  return nullptr;
}

// It is called for the head, for each piece of the body, and then until it has answered.
MHD_Result Server::on_request(void* self, MHD_Connection* handle, const char* path,
                              const char* method, const char* /*version*/, const char* bytes,
                              std::size_t* count, void** context) {
  Server& server = *static_cast<Server*>(self);
  Connection& connection = server.connections_.at(handle);
  std::optional<Request>& request = connection.request;
  if (std::exchange(*context, &connection) == nullptr) {
    request.emplace(handle, method, path, server.routes_, server.buffered_);
    connection.allow(server.settings_.timeout);
    return request->answer() ? server.send(handle, *request->answer()) : MHD_YES;
  }
  if (*count > 0) {
    request->add_to_body({bytes, std::exchange(*count, 0)});
    return MHD_YES;
  }
  connection.may_linger = false;
  request->submit();
  if (!request->awaits_standby()) {
    return server.send(handle, *request->answer());
  }
  connection.is_held = true;
  connection.allow(server.settings_.timeout);
  server.held_.push_back(handle);
  server.mhd_.MHD_suspend_connection(handle);
  return MHD_YES;
}

void Server::on_completed(void* self, MHD_Connection* handle, void** /*context*/,
                          MHD_RequestTerminationCode /*code*/) {
  Connection& connection = static_cast<Server*>(self)->connections_.at(handle);
  connection.request.reset();
  connection.allow(kLongestIdle);
}

MHD_Result Server::send(MHD_Connection* handle, const Answer& answer) const {
  std::string body = answer.text.empty() ? "" : std::string(answer.text) + "\n";
  MHD_Response* response =
      mhd_.MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY);
  if (response == nullptr) {
    return MHD_NO;
  }
  const auto add_if = [&](bool is_wanted, const char* name, const char* value) {
    if (is_wanted) {
      mhd_.MHD_add_response_header(response, name, value);
    }
  };
  add_if(!body.empty(), "Content-Type", "text/plain");
  add_if(answer.status == MHD_HTTP_UNAUTHORIZED, "WWW-Authenticate", R"(Basic realm="weir")");
  add_if(answer.status == MHD_HTTP_UNAUTHORIZED, "WWW-Authenticate", R"(Bearer realm="weir")");
  add_if(answer.status == MHD_HTTP_METHOD_NOT_ALLOWED, "Allow", "POST, PUT");
  add_if(answer.status == MHD_HTTP_SERVICE_UNAVAILABLE, "Retry-After", "1");
  const MHD_Result queued = mhd_.MHD_queue_response(handle, answer.status, response);
  mhd_.MHD_destroy_response(response);
  return queued;
}

}  // namespace weir::http
