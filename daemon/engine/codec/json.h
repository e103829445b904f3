// JSON as a payload. Devices end it with the zero byte of a C string, and send several values in
// one message.
#pragma once

#include <span>
#include <string_view>

#include "base/arena.h"

namespace weir::codec {

constexpr std::string_view without_trailing_zeros(std::string_view payload) {
  while (payload.ends_with('\0')) {
    payload.remove_suffix(1);
  }
  return payload;
}

// The objects and lists of a text that is nothing but such values, with white space or zero bytes
// around them. None for any other text.
std::span<const std::string_view> json_series(std::string_view text, Arena& arena);

}  // namespace weir::codec
