#include "base/escape.h"

#include <cstddef>
#include <cstdint>

#include "base/characters.h"

namespace weir {
namespace {

// Requires a well-formed character of two or three bytes.
std::uint32_t code_point_of(std::string_view character) {
  std::uint32_t point = static_cast<std::uint8_t>(character[0]) & (0x7fU >> character.size());
  for (const char byte : character.substr(1)) {
    point = (point << 6U) | (static_cast<std::uint8_t>(byte) & 0x3fU);
  }
  return point;
}

bool is_invisible(std::uint32_t point) {
  return point < 0xa0 || point == 0x61c || point == 0x200e || point == 0x200f ||
         (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

}  // namespace

std::string escape_invisible(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string out;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view character = first_character(text.substr(at));
    if ((character.size() == 2 || character.size() == 3) &&
        is_invisible(code_point_of(character))) {
      out.append(text.substr(copied, at - copied)).append("\\u");
      for (const unsigned shift : {12U, 8U, 4U, 0U}) {
        out += kHex[(code_point_of(character) >> shift) & 15U];
      }
      copied = at + character.size();
    }
    at += character.size();
  }
  return out.append(text.substr(copied));
}

}  // namespace weir
