// HTML in which text can only be text. The one way to make markup is `tag`, from a pattern that is
// fixed when the program is compiled, and it escapes every argument that is not markup already.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace weir::report {

class Markup {
 public:
  // A pattern for fmt.
  struct Pattern {
    consteval Pattern(const char* fixed) : text(fixed) {}

    std::string_view text;
  };

  Markup() = default;

  template <typename... Arguments>
  static Markup tag(Pattern pattern, const Arguments&... arguments) {
    Markup markup;
    markup.html_ = fmt::format(fmt::runtime(pattern.text), escaped(arguments)...);
    return markup;
  }

  template <typename... Arguments>
  void add(Pattern pattern, const Arguments&... arguments) {
    *this += tag(pattern, arguments...);
  }
  void operator+=(const Markup& more) { html_ += more.html_; }

  bool empty() const { return html_.empty(); }
  std::string take() && { return std::move(html_); }

 private:
  static std::string_view escaped(const Markup& markup) { return markup.html_; }
  static std::string escaped(std::string_view text);
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  static Number escaped(Number number) {
    return number;
  }

  std::string html_;
};

// With two decimals, unless it is whole, very small or very large.
std::string reading_text(double number);

}  // namespace weir::report
