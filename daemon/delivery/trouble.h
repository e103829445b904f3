// What keeps a sink's outputs waiting, in the far side's own words.
#pragma once

#include <cstddef>
#include <string>

namespace weir::delivery {

struct Trouble {
  std::string failure;  // Why it takes none of them; empty if it does.
  // Lanes that it refuses while it takes others, and its reason.
  std::size_t lanes_refused = 0;
  std::string refusal;
  std::string last_drop;  // Its reason for the last output that was blamed.
};

}  // namespace weir::delivery
