#include "codec/json.h"

#include "base/json_text.h"
#include "codec/growing.h"

namespace weir::codec {

std::span<const std::string_view> json_series(std::string_view text, Arena& arena) {
  constexpr std::string_view kBetweenValues{" \t\r\n\0", 5};
  Growing<std::string_view> values(arena);
  for (std::size_t start = text.find_first_not_of(kBetweenValues); start != std::string_view::npos;
       start = text.find_first_not_of(kBetweenValues)) {
    text.remove_prefix(start);
    const std::string_view value = take_value(text);
    if (!value.starts_with('{') && !value.starts_with('[')) {
      return {};
    }
    values.add(value);
  }
  return values.items();
}

}  // namespace weir::codec
