#include "os/file_stamp.h"

#include <sys/stat.h>

namespace weir::os {

FileStamp stamp_of(const std::string& path) {
  struct stat status{};
  ::stat(path.c_str(), &status);
  return {Fingerprint()
              .with(static_cast<std::int64_t>(status.st_ino))
              .with(std::int64_t{status.st_size})
              .with(std::int64_t{status.st_ctim.tv_sec})
              .with(std::int64_t{status.st_ctim.tv_nsec}),
          status.st_size};
}

}  // namespace weir::os
