// Text, a character at a time. A byte of broken UTF-8 is one character.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/text.h"

namespace weir {

// Empty only if `text` is.
inline std::string_view first_character(std::string_view text) {
  const bool ascii = text.empty() || static_cast<unsigned char>(text.front()) < 0x80;
  return text.substr(0, ascii ? 1 : std::max<std::size_t>(utf8_length(text), 1));
}

inline std::int64_t count_characters(std::string_view text) {
  std::int64_t count = 0;
  for (; !text.empty(); ++count) {
    text.remove_prefix(first_character(text).size());
  }
  return count;
}

inline std::string_view skip_characters(std::string_view text, std::int64_t count) {
  for (; count > 0 && !text.empty(); --count) {
    text.remove_prefix(first_character(text).size());
  }
  return text;
}

inline std::string_view take_characters(std::string_view text, std::int64_t count) {
  return text.substr(0, text.size() - skip_characters(text, count).size());
}

// MQTT lets a broker close the connection over a control character, a Unicode non-character or
// broken UTF-8.
inline bool is_barred_from_topics(std::string_view character) {
  const auto byte = [&](std::size_t i) { return static_cast<std::uint8_t>(character[i]); };
  switch (character.size()) {
    case 1:
      return byte(0) < 0x20 || byte(0) >= 0x7f;
    case 2:
      return byte(0) == 0xc2 && byte(1) < 0xa0;
    case 3:
      return byte(0) == 0xef && ((byte(1) == 0xb7 && byte(2) >= 0x90 && byte(2) <= 0xaf) ||
                                 (byte(1) == 0xbf && byte(2) >= 0xbe));
    default:
      return (byte(1) & 0x0fU) == 0x0f && byte(2) == 0xbf && byte(3) >= 0xbe;
  }
}

}  // namespace weir
