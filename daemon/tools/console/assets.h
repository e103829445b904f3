// The files of the page, which the build puts into the program.
#pragma once

#include <span>
#include <string_view>

namespace weir::console {

struct Asset {
  std::string_view name;
  std::string_view content;
};

std::span<const Asset> assets();

}  // namespace weir::console
