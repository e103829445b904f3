#include "steps/fields.h"

#include <algorithm>

#include "base/json_parser.h"

namespace weir::steps {

Value rest_as_map(Value rest, Arena& arena) {
  if (!rest.is(Type::kText)) {
    return rest;
  }
  // The text has passed `limits.depth` before, and a parser keeps nothing but buffers.
  constexpr std::size_t kAnyDepth = 1024;
  static thread_local JsonParser parser(kAnyDepth);
  const auto parsed = parser.parse(rest.as_text(), arena);
  return parsed ? *parsed : Value();
}

Value fields_of(const Record& record, const Layout& layout, Arena& arena) {
  const Value rest = rest_as_map(record.rest, arena);
  const std::span<const Member> payload =
      rest.is(Type::kMap) ? rest.as_map() : std::span<const Member>();
  const std::span<Member> members = arena.allocate<Member>(payload.size() + layout.size());
  std::ranges::copy(payload, members.begin());
  std::size_t count = payload.size();
  for (Slot slot = 0; slot < layout.size(); ++slot) {
    const Layout::Field& field = layout.fields()[slot];
    if (!field.written || record.slots[slot].is_absent()) {
      continue;
    }
    bool replaced = false;
    for (Member& member : members.first(payload.size())) {
      if (member.name == field.name) {
        member.value = record.slots[slot];
        replaced = true;
      }
    }
    if (!replaced) {
      members[count++] = {field.name, record.slots[slot]};
    }
  }
  return Value::map(members.first(count));
}

}  // namespace weir::steps
