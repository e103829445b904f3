// Following a stream from the daemon, for `tap` and `record`.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "cli/command.h"

namespace weir::cli {

inline constexpr Option kFollowForOption{
    .name = "for", .value_name = "DURATION", .help = "Stop after this long"};

struct Following {
  Exit exit = Exit::kSuccess;  // Any other has been reported.
  std::uint64_t items = 0;
  std::uint64_t lost = 0;
};

// Says `greeting` once the stream stands. Then gives `take` each item until --count, --for, SIGINT
// or SIGTERM, and reports losses as they happen.
Following follow(const Arguments& arguments, std::string_view request, std::string_view greeting,
                 const std::function<void(std::string_view json)>& take);

}  // namespace weir::cli
