#include "base/json_text.h"

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/text.h"

namespace weir {
namespace {

void append_code_point(std::string& out, std::uint32_t code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  int following = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  out += static_cast<char>((0xFF80U >> following) | (code >> (6 * following)));
  while (following-- > 0) {
    out += static_cast<char>(0x80 | ((code >> (6 * following)) & 0x3F));
  }
}

constexpr bool is_json_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

constexpr bool is_punctuation(char c) {
  return c == '{' || c == '}' || c == '[' || c == ']' || c == ',' || c == ':';
}

std::size_t token_length(std::string_view text) {
  if (text.empty() || is_punctuation(text.front())) {
    return text.empty() ? 0 : 1;
  }
  std::size_t end = 1;
  if (text.front() == '"') {
    while (end < text.size() && text[end] != '"') {
      end += text[end] == '\\' ? 2 : 1;
    }
    return end < text.size() ? end + 1 : 0;
  }
  while (end < text.size() && !is_json_space(text[end]) && !is_punctuation(text[end]) &&
         text[end] != '"') {
    ++end;
  }
  return end;
}

// How reading all of `word` as a `Number` ends.
template <typename Number, typename... Base>
std::errc read_whole(std::string_view word, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, base...);
  return end == word.end() ? error : std::errc::invalid_argument;
}

// Takes `\uXXXX` from the front of `rest`.
std::optional<std::uint32_t> take_code_unit(std::string_view& rest) {
  std::uint32_t unit = 0;
  if (rest.size() < 6 || !rest.starts_with("\\u") ||
      read_whole(rest.substr(2, 4), unit, 16) != std::errc()) {
    return std::nullopt;
  }
  rest.remove_prefix(6);
  return unit;
}

std::optional<std::uint32_t> take_code_point(std::string_view& rest) {
  const std::optional<std::uint32_t> high = take_code_unit(rest);
  if (!high || *high < 0xD800 || *high > 0xDFFF) {
    return high;
  }
  const std::optional<std::uint32_t> low = take_code_unit(rest);
  if (*high >= 0xDC00 || !low || *low < 0xDC00 || *low > 0xDFFF) {
    return std::nullopt;
  }
  return 0x10000 + ((*high - 0xD800) << 10) + (*low - 0xDC00);
}

bool overflows_double(std::string_view word) {
  double number = 0;
  const bool is_tiny = word.find('-', 1) != std::string_view::npos;
  return !is_tiny && read_whole(word, number) == std::errc::result_out_of_range;
}

bool overflows_integer(std::string_view word) {
  std::int64_t number = 0;
  return read_whole(word, number) == std::errc::result_out_of_range;
}

}  // namespace

std::string_view take_token(std::string_view& rest) {
  while (!rest.empty() && is_json_space(rest.front())) {
    rest.remove_prefix(1);
  }
  const std::string_view token = rest.substr(0, token_length(rest));
  rest.remove_prefix(token.size());
  return token;
}

std::string_view take_value(std::string_view& rest) {
  const std::string_view first = take_token(rest);
  if (first != "{" && first != "[") {
    return first.empty() || is_punctuation(first.front()) ? std::string_view() : first;
  }
  for (std::size_t depth = 1; depth > 0;) {
    const std::string_view token = take_token(rest);
    if (token.empty()) {
      return {};
    }
    depth += token.front() == '{' || token.front() == '[' ? 1 : 0;
    depth -= token.front() == '}' || token.front() == ']' ? 1 : 0;
  }
  return {first.begin(), rest.begin()};
}

bool append_unquoted(std::string& out, std::string_view token) {
  constexpr std::string_view kEscaped = "\"\\/bfnrt";
  constexpr std::string_view kMeant = "\"\\/\b\f\n\r\t";
  std::string_view rest = token.substr(1, token.size() - 2);
  while (true) {
    const std::string_view plain = rest.substr(0, rest.find('\\'));
    out += plain;
    rest.remove_prefix(plain.size());
    if (rest.size() < 2) {
      return rest.empty();
    }
    if (const std::size_t known = kEscaped.find(rest[1]); known != std::string_view::npos) {
      out += kMeant[known];
      rest.remove_prefix(2);
    } else if (const std::optional<std::uint32_t> code = take_code_point(rest)) {
      append_code_point(out, *code);
    } else {
      return false;
    }
  }
}

bool spells_non_finite(std::string_view word) {
  if (word.starts_with('-') || word.starts_with('+')) {
    word.remove_prefix(1);
  }
  return equal_ignoring_case(word, "nan") || equal_ignoring_case(word, "inf") ||
         equal_ignoring_case(word, "infinity");
}

bool mend_numbers(std::string_view json, std::string& out) {
  out.clear();
  const char* copied = json.begin();
  std::string_view rest = json;
  for (std::string_view token = take_token(rest); !token.empty(); token = take_token(rest)) {
    if (spells_non_finite(token) || overflows_double(token)) {
      out.append(copied, token.begin()).append("null");
      copied = token.end();
    } else if (overflows_integer(token)) {
      out.append(copied, token.end()).append("e0");
      copied = token.end();
    }
  }
  out.append(copied, json.end());
  return copied != json.begin();
}

}  // namespace weir
