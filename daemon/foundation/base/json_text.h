// JSON as text, for the jobs that a strict parser refuses: mending numbers, and taking a capture's
// line apart when its payload is neither JSON nor UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace weir {

constexpr std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

// Removes white space and one token from the front of `rest`: a bracket, comma or colon, a string
// with its quotes, or a run of anything else. Empty at the end, and for a string that has no end.
std::string_view take_token(std::string_view& rest);

// Likewise one whole value, judged only by its brackets. Empty if there is none.
std::string_view take_value(std::string_view& rest);

// Appends what a string token stands for, passing any byte through. False for a bad escape.
bool append_unquoted(std::string& out, std::string_view token);

// `nan`, `inf` or `infinity`, with any sign and letter case.
bool spells_non_finite(std::string_view word);

// Copies `json` to `out`, with non-finite numbers as `null` and integers beyond 64 bits as doubles.
// False if there were none.
bool mend_numbers(std::string_view json, std::string& out);

}  // namespace weir
