#include "base/value.h"

#include <algorithm>

namespace weir {

Value Value::member(std::string_view name) const {
  if (is(Type::kMap)) {
    const std::span<const Member> members = as_map();
    for (std::size_t i = members.size(); i > 0; --i) {
      if (members[i - 1].name == name) {
        return members[i - 1].value;
      }
    }
  }
  return absent();
}

bool operator==(const Value& left, const Value& right) {
  if (left.type() != right.type()) {
    return false;
  }
  switch (left.type()) {
    case Type::kNull:
      return true;
    case Type::kBool:
    case Type::kInt:
    case Type::kTime:
      return left.data_.integer == right.data_.integer;
    case Type::kDouble:
      return left.as_double() == right.as_double();
    case Type::kText:
      return left.as_text() == right.as_text();
    case Type::kList:
      return std::ranges::equal(left.as_list(), right.as_list());
    case Type::kMap:
      return std::ranges::equal(left.as_map(), right.as_map(), [](const auto& a, const auto& b) {
        return a.name == b.name && a.value == b.value;
      });
  }
  return false;
}

}  // namespace weir
