#include "os/boot_flags.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

namespace weir::os {
namespace {

// Both are in memory. Systemd names the first, and keeps a service from the second.
std::string flag_path(std::string_view name) {
  const char* given = std::getenv("RUNTIME_DIRECTORY");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view folders = given != nullptr ? given : "/dev/shm";
  return std::string(folders.substr(0, folders.find(':'))) + "/" + std::string(name);
}

}  // namespace

void set_boot_flag(std::string_view name, bool value) {
  if (value) {
    ::mknod(flag_path(name).c_str(), S_IFREG | S_IRUSR, 0);
  } else {
    ::unlink(flag_path(name).c_str());
  }
}

bool has_boot_flag(std::string_view name) { return ::access(flag_path(name).c_str(), F_OK) == 0; }

}  // namespace weir::os
