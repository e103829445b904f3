// The options of `weir console`, which it hands over as one JSON object.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace weir::console {

struct Settings {
  static Result<Settings> parse(std::string_view json);

  std::string json;
  std::string state_folder;
  std::string address;
  int port = 0;
  std::vector<std::string> hosts;  // In lower case.
  std::string token_file;
  Duration time_limit = 0;
  std::uint64_t memory_limit = 0;  // Bytes.
};

}  // namespace weir::console
