#include "report/markup.h"

#include <cmath>

#include "base/text.h"

namespace weir::report {

std::string Markup::escaped(std::string_view text) {
  std::string html;
  for (const char letter : printable(text, text.size())) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      html += letter;
    } else {
      html += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return html;
}

std::string reading_text(double number) {
  const double size = std::abs(number);
  if (size >= 1e15 || (size < 0.1 && size > 0)) {
    return fmt::format("{:.3g}", number);
  }
  return fmt::format("{:.{}f}", number, number == std::floor(number) ? 0 : 2);
}

}  // namespace weir::report
