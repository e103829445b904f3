// Builds a map in an arena, in linear time. A repeated name keeps its first place and last value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/arena.h"
#include "base/value.h"

namespace weir {

class MapBuilder {
 public:
  // `put` may be called at most `capacity` times.
  MapBuilder(std::size_t capacity, Arena& arena);

  void put(std::string_view name, Value value);
  Value map() const { return Value::map(members_.first(size_)); }

 private:
  std::span<Member> members_;
  std::span<std::uint32_t> places_;  // Open addressing: a member's position plus one, or 0.
  std::uint32_t size_ = 0;
};

}  // namespace weir
