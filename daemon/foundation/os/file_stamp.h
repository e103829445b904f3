// Tells that a file has changed, without reading it.
#pragma once

#include <cstdint>
#include <string>

#include "base/hash.h"

namespace weir::os {

struct FileStamp {
  // Changes when the file is written, replaced, removed or given other permissions.
  Fingerprint version;
  std::int64_t size = 0;  // Also 0 if there is no such file.
};

FileStamp stamp_of(const std::string& path);

}  // namespace weir::os
