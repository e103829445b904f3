#include "plugin/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <system_error>

#include "os/file_stamp.h"

namespace weir::plugin {
namespace {

using Stat = struct stat;

constexpr std::uint64_t kLargestFile = std::uint64_t{256} << 20;

Error system_failure(std::string_view what) {
  return {fmt::format("{}: {}", what, std::generic_category().message(errno))};
}

std::string resolved(const std::string& path) {
  std::array<char, PATH_MAX> real{};
  return ::realpath(path.c_str(), real.data()) != nullptr ? real.data() : path;
}

// Whoever can change a plugin can run code as Weir. Root can anyway, and so can Weir's own user and
// the owner of the program.
Status check_writers(const Stat& file, std::string_view subject) {
  Stat program{};
  ::stat("/proc/self/exe", &program);
  if (file.st_uid != 0 && file.st_uid != ::geteuid() && file.st_uid != program.st_uid) {
    return Error{fmt::format("{} is writable by others: user {} owns it; `chown root` mends that",
                             subject, file.st_uid)};
  }
  const bool own_group =
      file.st_gid == 0 || file.st_gid == ::getegid() || file.st_gid == program.st_gid;
  const bool sticky = S_ISDIR(file.st_mode) && (file.st_mode & S_ISVTX) != 0;
  if (!sticky && (file.st_mode & (own_group ? S_IWOTH : S_IWOTH | S_IWGRP)) != 0) {
    return Error{fmt::format("{} is writable by others; `chmod go-w` mends that", subject)};
  }
  return {};
}

Status check_folder_of(const std::string& path) {
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  Stat status{};
  if (::stat(folder.c_str(), &status) != 0) {
    return system_failure("its folder cannot be read");
  }
  return check_writers(status, "its folder " + resolved(folder));
}

}  // namespace

Result<File> File::open(const std::string& path, Holds holds) {
  // Without O_NONBLOCK, a named pipe would never open.
  File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), 0);
  Stat status{};
  if (!file.descriptor_.valid() || ::fstat(file.descriptor_.fd(), &status) != 0) {
    return system_failure("it cannot be read");
  }
  if (!S_ISREG(status.st_mode)) {
    return Error{"it is not a regular file"};
  }
  file.size_ = static_cast<std::uint64_t>(status.st_size);
  if (file.size_ > kLargestFile) {
    return Error{"it is larger than 256 MiB"};
  }
  if (holds == Holds::kData) {
    return file;
  }
  for (const Status& safe :
       {check_writers(status, "it"), check_folder_of(path), check_folder_of(resolved(path))}) {
    if (!safe) {
      return safe.error();
    }
  }
  return file;
}

Result<File> File::sealed(const std::string& name, std::string_view bytes) {
  constexpr std::string_view kFailure = "no private copy of it can be made";
  File file(::memfd_create(name.c_str(), MFD_CLOEXEC | MFD_ALLOW_SEALING), bytes.size());
  if (!file.descriptor_.valid()) {
    return system_failure(kFailure);
  }
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.descriptor_.fd(), bytes.data(), bytes.size());
    if (written <= 0) {
      return system_failure(kFailure);
    }
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  if (::fcntl(file.descriptor_.fd(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) !=
      0) {
    return system_failure(kFailure);
  }
  return file;
}

Result<std::string> File::read(std::uint64_t offset, std::uint64_t count) const {
  const Error cut_short{"it is cut short"};
  if (!holds(offset, count)) {
    return cut_short;
  }
  std::string bytes(static_cast<std::size_t>(count), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t got = ::pread(descriptor_.fd(), &bytes[done], bytes.size() - done,
                                static_cast<off_t>(offset + done));
    if (got <= 0) {
      return got == 0 ? cut_short : system_failure("it cannot be read");
    }
    done += static_cast<std::size_t>(got);
  }
  return bytes;
}

// By the process's number, since to a debugger `self` would mean the debugger.
std::string File::alias() const {
  return fmt::format("{}/{}", resolved("/proc/self/fd"), descriptor_.fd());
}

Result<std::string> read_settled(const std::string& path, Holds holds) {
  const Fingerprint before = os::stamp_of(path).version;
  const Result<File> file = File::open(path, holds);
  Result<std::string> bytes = file ? file->read(0, file->size()) : file.error();
  if (bytes && os::stamp_of(path).version != before) {
    return Error{"it is still being written"};
  }
  return bytes;
}

}  // namespace weir::plugin
