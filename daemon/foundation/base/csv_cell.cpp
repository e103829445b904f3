#include "base/csv_cell.h"

#include <algorithm>
#include <cstddef>

#include "base/text.h"
#include "base/value_text.h"

namespace weir {
namespace {

// A spreadsheet would run text that starts like a formula; after an apostrophe it stays text. Some
// split at `;` whatever the quotes say, so what follows one is guarded too.
std::string defused_and_quoted(std::string_view text) {
  const bool is_number = !parse_number(text).is_null();
  std::string cell;
  bool may_start_cell = true;
  for (const char c : text) {
    if (may_start_cell && !is_number &&
        std::string_view("=+-@").find(c) != std::string_view::npos) {
      cell += '\'';
    }
    may_start_cell = std::string_view(";\t\r\n").find(c) != std::string_view::npos ||
                     (may_start_cell && (c == ' ' || c == '"'));
    cell.append(c == '"' ? 2 : 1, c);
  }
  const bool needs_quotes =
      text.find_first_of(",;\"\t\r\n") != std::string_view::npos || trim(text) != text;
  return needs_quotes ? '"' + cell + '"' : cell;
}

// Leaves tabs and line breaks, which CSV can hold, and escapes what could steer a terminal.
std::string printable_lines(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t plain = std::min(text.find_first_of("\t\n"), text.size());
    safe.append(printable(text.substr(0, plain), plain)).append(text.substr(plain, 1));
    text.remove_prefix(std::min(plain + 1, text.size()));
  }
  return safe;
}

}  // namespace

std::string csv_cell(std::string_view text) { return defused_and_quoted(printable_lines(text)); }

}  // namespace weir
