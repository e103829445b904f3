#include "base/deep_copy.h"

#include <algorithm>

namespace weir {

Value copy_into(Arena& arena, Value value) {
  if (value.is(Type::kText)) {
    return Value::text(arena.copy(value.as_text()));
  }
  if (value.is(Type::kList)) {
    const std::span<Value> items = arena.allocate<Value>(value.as_list().size());
    std::ranges::transform(value.as_list(), items.begin(),
                           [&](Value item) { return copy_into(arena, item); });
    return Value::list(items);
  }
  if (value.is(Type::kMap)) {
    const std::span<Member> members = arena.allocate<Member>(value.as_map().size());
    std::ranges::transform(value.as_map(), members.begin(), [&](const Member& member) {
      return Member{arena.copy(member.name), copy_into(arena, member.value)};
    });
    return Value::map(members);
  }
  return value;
}

}  // namespace weir
