// Lists and maps in an arena, for formats that do not say their length or cannot be trusted to.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "base/arena.h"
#include "base/map_builder.h"
#include "base/value.h"

namespace weir::codec {

template <typename T>
class Growing {
 public:
  explicit Growing(Arena& arena, std::size_t expected = 0)
      : arena_(arena), room_(arena.allocate<T>(expected)) {}

  void add(const T& item) {
    if (size_ == room_.size()) {
      const std::span<T> larger = arena_.allocate<T>(std::max<std::size_t>(2 * size_, 2));
      std::ranges::copy(room_, larger.begin());
      room_ = larger;
    }
    room_[size_++] = item;
  }

  std::span<const T> items() const { return room_.first(size_); }

 private:
  Arena& arena_;
  std::span<T> room_;
  std::size_t size_ = 0;
};

// A repeated name keeps its first place and last value, and absent values are left out.
inline Value map_from(std::span<const Member> members, Arena& arena) {
  MapBuilder map(members.size(), arena);
  for (const Member& member : members) {
    if (!member.value.is_absent()) {
      map.put(member.name, member.value);
    }
  }
  return map.map();
}

}  // namespace weir::codec
