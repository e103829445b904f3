// Counts in sentences.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir {

// `1 key`, `2 keys`.
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace weir
