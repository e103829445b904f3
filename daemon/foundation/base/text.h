// Small operations on UTF-8 text. Letter case and white space are ASCII's.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weir {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);

// The bytes of the well-formed character that `text` starts with, or 0.
std::size_t utf8_length(std::string_view text);
bool is_utf8(std::string_view text);

// Makes outside text safe for a log or terminal: control characters and broken UTF-8 become
// `\xNN`, and whatever follows the first `limit` bytes becomes `...`.
std::string printable(std::string_view text, std::size_t limit = 200);

}  // namespace weir
