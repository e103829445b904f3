#include "base/map_builder.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <bit>

namespace weir {

MapBuilder::MapBuilder(std::size_t capacity, Arena& arena)
    : members_(arena.allocate<Member>(capacity)),
      places_(arena.allocate<std::uint32_t>(std::bit_ceil(2 * capacity))) {
  std::ranges::fill(places_, 0);
}

void MapBuilder::put(std::string_view name, Value value) {
  const std::size_t mask = places_.size() - 1;
  std::size_t probe = absl::Hash<std::string_view>()(name) & mask;
  while (places_[probe] != 0 && members_[places_[probe] - 1].name != name) {
    probe = (probe + 1) & mask;
  }
  if (places_[probe] == 0) {
    places_[probe] = ++size_;
  }
  members_[places_[probe] - 1] = {name, value};
}

}  // namespace weir
