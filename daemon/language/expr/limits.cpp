#include "expr/limits.h"

#include <algorithm>

#include "base/value_size.h"

namespace weir::expr {

Value refuse(std::string_view cause) {
  if (LimitScope::present != nullptr) {
    LimitScope::present->limit_reached(cause);
  }
  return {};
}

Value refuse_long_text() { return refuse("a function would build more than 1 MiB of text"); }

Value refuse_long_list() { return refuse("a function would build a list of over 65,536 items"); }

Value bounded_nesting(Value whole, std::span<const Value> parts) {
  std::size_t largest = 0;
  std::size_t others = 0;
  for (const Value part : parts) {
    const std::size_t size = size_as_json(part);
    others += std::min(size, largest);
    largest = std::max(size, largest);
    if (others > kLongestText) {
      return refuse("a list or map would be over 1 MiB larger than its largest part");
    }
  }
  return whole;
}

}  // namespace weir::expr
