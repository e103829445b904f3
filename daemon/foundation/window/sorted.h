// For the sketches, which keep sorted vectors.
#pragma once

#include <cstddef>
#include <vector>

namespace weir::window {

// Merges from the back, so unlike std::inplace_merge it needs no buffer.
template <typename T, typename Change>
void merge_sorted(std::vector<T>& into, const std::vector<T>& from, const Change& changed) {
  std::size_t own = into.size();
  std::size_t other = from.size();
  into.resize(own + other);
  while (other > 0) {
    const T next = changed(from[other - 1]);
    const std::size_t place = own + other - 1;
    if (own > 0 && next < into[own - 1]) {
      into[place] = into[--own];
    } else {
      into[place] = next;
      --other;
    }
  }
}

}  // namespace weir::window
