// Numbers in text that may hold nothing else: no white space, no `+` and no prefix.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace weir {

// `base` is for integers, and is 10 if left out.
template <typename Number, typename... Base>
std::optional<Number> parse_digits(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace weir
