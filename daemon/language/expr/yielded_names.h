// Plugins could take these names before Weir had them, so a plugin that offers one wins.
#pragma once

#include <string_view>

namespace weir::expr {

constexpr bool yields_to_plugin(std::string_view name) {
  return name == "from_json" || name == "held_min" || name == "held_max" || name == "held_last";
}

}  // namespace weir::expr
