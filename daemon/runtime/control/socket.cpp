#include "control/socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace weir::control {
namespace {

constexpr mode_t kOwnerAndGroup = 0660;
constexpr int kWaitingConnections = 64;

// Calls `bind` or `connect`, and returns 0 or the error number. A path too long for an address is
// reached through a descriptor of its folder.
int with_address(int (*call)(int, const sockaddr*, socklen_t), const os::Descriptor& socket,
                 const std::string& state_folder) {
  if (!socket.valid()) {
    return errno;
  }
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string path = socket_path(state_folder);
  os::Descriptor folder;
  if (path.size() >= sizeof address.sun_path) {
    folder = os::Descriptor(::open(state_folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!folder.valid()) {
      return errno;
    }
    path = socket_path(fmt::format("/proc/self/fd/{}", folder.fd()));
  }
  path.copy(address.sun_path, path.size());
  return call(socket.fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0
             ? 0
             : errno;
}

}  // namespace

std::string socket_path(const std::string& state_folder) { return state_folder + "/control.sock"; }

Result<os::Descriptor> listen_in(const std::string& state_folder) {
  const std::string path = socket_path(state_folder);
  int error = ::unlink(path.c_str()) == 0 || errno == ENOENT ? 0 : errno;
  os::Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  error = error != 0 ? error : with_address(::bind, socket, state_folder);
  // Nobody can connect before `listen`, so the mode that the umask gave never counts.
  if (error == 0 && (::chmod(path.c_str(), kOwnerAndGroup) != 0 ||
                     ::listen(socket.fd(), kWaitingConnections) != 0)) {
    error = errno;
  }
  if (error != 0) {
    return Error{"cannot listen on " + path + ": " + std::generic_category().message(error)};
  }
  return socket;
}

Result<os::Descriptor, Failure> connect_to(const std::string& state_folder, Duration timeout) {
  os::Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (socket.valid()) {
    const timeval limit{.tv_sec = static_cast<time_t>(timeout / kSecond)};
    ::setsockopt(socket.fd(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  }
  const int error = with_address(::connect, socket, state_folder);
  if (error == 0) {
    return socket;
  }
  if (error == ENOENT || error == ECONNREFUSED) {
    return Failure{Failure::Code::kNoDaemon, "no daemon is running on " + state_folder};
  }
  if (error == EACCES || error == EPERM) {
    return Failure{Failure::Code::kRefused,
                   "permission denied for " + socket_path(state_folder) +
                       "; use sudo, or join the group that owns the state folder"};
  }
  return Failure{Failure::Code::kUnavailable, "cannot connect to " + socket_path(state_folder) +
                                                  ": " + std::generic_category().message(error)};
}

std::string peer_name(const os::Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(connection.fd(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return "unknown";
  }
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> room{};
  ::getpwuid_r(peer.uid, &entry, room.data(), room.size(), &found);
  return found != nullptr ? std::string(found->pw_name) : fmt::format("uid {}", peer.uid);
}

}  // namespace weir::control
