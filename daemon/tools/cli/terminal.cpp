#include "cli/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "base/escape.h"
#include "base/text.h"
#include "cli/output.h"

namespace weir::cli {
namespace {

constexpr auto kToneCodes = std::to_array<std::string_view>({"", "1", "2", "32", "33", "1;31"});

std::string_view terminal_setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value == nullptr ? "" : value;
}

// By the C library's tables for UTF-8, whatever the user's locale. Without them it is 1.
std::size_t character_width(std::string_view character) {
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (character.size() == 1 || utf8 == nullptr) {
    return 1;
  }
  std::uint32_t point = static_cast<std::uint8_t>(character[0]) & (0x7fU >> character.size());
  for (const char byte : character.substr(1)) {
    point = (point << 6U) | (static_cast<std::uint8_t>(byte) & 0x3fU);
  }
  const locale_t usual = ::uselocale(utf8);
  const int width = ::wcwidth(static_cast<wchar_t>(point));
  ::uselocale(usual);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

}  // namespace

bool output_is_terminal() {
  static const bool is_terminal =
      ::isatty(STDOUT_FILENO) == 1 && terminal_setting("TERM") != "dumb";
  return is_terminal;
}

std::string paint(std::string_view text, Tone tone) {
  static const bool in_colour = output_is_terminal() && terminal_setting("NO_COLOR").empty();
  std::string safe = printable(text, text.size());
  if (!in_colour || tone == Tone::kPlain || safe.empty()) {
    return safe;
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", kToneCodes.at(static_cast<std::size_t>(tone)), safe);
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const std::size_t length = std::max<std::size_t>(utf8_length(text), 1);
    width += character_width(text.substr(0, length));
    text.remove_prefix(length);
  }
  return width;
}

bool print_json(std::string_view json) { return print(escape_invisible(json)) && print("\n"); }

}  // namespace weir::cli
