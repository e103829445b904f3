#include "expr/lexer.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/digits.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"
#include "expr/operators.h"

namespace weir::expr {
namespace {

// Longest first. Some are not in the language, and are read only to say what to write instead.
constexpr auto kLongSymbols = std::to_array<std::string_view>(
    {"...", "===", "!==", "<=", ">=", "<>", "!=", "==", "||", "&&", "<<", ">>", "**", "=>", "=<"});

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// The bytes of the letter or digit that `text` starts with, or 0. Letters of other scripts count,
// but not the signs that word processors put in, which would silently become names of fields.
std::size_t word_character(std::string_view text) {
  if (text.empty()) {
    return 0;
  }
  const char c = text.front();
  if (static_cast<unsigned char>(c) < 0x80) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ? 1 : 0;
  }
  const bool sign = c == '\xe2' || text.starts_with("×") || text.starts_with("÷") ||
                    (c == '\xc2' && !text.starts_with("µ"));
  return sign ? 0 : utf8_length(text);
}

std::size_t word_length(std::string_view text) {
  std::size_t length = 0;
  while (const std::size_t more = word_character(text.substr(length))) {
    length += more;
  }
  return length;
}

// Takes in any letters that follow, so that `12abc` is one bad number and not two good tokens.
std::size_t number_length(std::string_view text) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  std::size_t length = word_length(text);
  while (length + 1 < text.size() && is_digit(text[length + 1])) {
    const bool exponent = !hex && length > 0 && (text[length] == '+' || text[length] == '-') &&
                          (text[length - 1] == 'e' || text[length - 1] == 'E');
    if (text[length] != '.' && !exponent) {
      break;
    }
    length += 1 + word_length(text.substr(length + 1));
  }
  return length;
}

Value spelled_number(std::string_view text) {
  const std::string prefix = to_lower(text.substr(0, 2));
  if (prefix == "0x" || prefix == "0b") {
    const auto bits = parse_digits<std::uint64_t>(text.substr(2), prefix == "0x" ? 16 : 2);
    return bits ? Value::integer(static_cast<std::int64_t>(*bits)) : Value();
  }
  if (const Value number = parse_number(text); !number.is_null()) {
    return number;
  }
  const Result<Duration> duration = parse_duration(text);
  return duration ? seconds_of(*duration) : Value();
}

class Lexer {
 public:
  Lexer(std::string_view text, std::size_t from) : text_(text), at_(from) {}

  // Skips white space, and tells whether a token follows.
  bool more(std::string_view stops) {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ < text_.size() && stops.find(text_[at_]) == std::string_view::npos;
  }

  Result<Token, SyntaxError> next() {
    const std::string_view rest = text_.substr(at_);
    const char c = rest.front();
    if (c == '\'' || c == '"' || c == '`') {
      return quoted(c);
    }
    if (is_digit(c) || (c == '.' && rest.size() > 1 && is_digit(rest[1]) && !follows_operand())) {
      return number();
    }
    if (c == '$') {
      Token property = cut(Token::Kind::kProperty, 1 + word_length(rest.substr(1)));
      property.text.erase(0, 1);
      return property;
    }
    if (const std::size_t length = word_length(rest); length > 0) {
      return cut(Token::Kind::kWord, length);
    }
    return symbol();
  }

  Token end() const { return {.offset = at_}; }

 private:
  Token cut(Token::Kind kind, std::size_t length) {
    Token token{kind, std::string(text_.substr(at_, length)), {}, at_};
    at_ += length;
    return token;
  }

  bool follows_operand() const {
    const std::string_view before = at_ == 0 ? " " : text_.substr(at_ - 1, 1);
    return word_character(before) > 0 || before == "]" || before == ")" || before == "`";
  }

  // A quote is written twice to stand for itself; a backslash is an ordinary character.
  Result<Token, SyntaxError> quoted(char quote) {
    Token token{quote == '`' ? Token::Kind::kQuotedName : Token::Kind::kText, {}, {}, at_};
    for (++at_; at_ < text_.size(); ++at_) {
      if (text_[at_] == quote) {
        ++at_;
        if (!text_.substr(at_).starts_with(quote)) {
          return token;
        }
      }
      token.text += text_[at_];
    }
    return SyntaxError{token.offset, std::string("this ") + quote + " is never closed",
                       "close it; a quote inside quotes is written twice"};
  }

  Result<Token, SyntaxError> number() {
    Token token = cut(Token::Kind::kNumber, number_length(text_.substr(at_)));
    token.number = spelled_number(token.text);
    if (token.number.is_null()) {
      return SyntaxError{token.offset,
                         "`" + printable(token.text) + "` is neither a number nor a duration",
                         "write a duration as `90s` or `1h30m`, and a field that starts with a "
                         "digit in backticks"};
    }
    return token;
  }

  Result<Token, SyntaxError> symbol() {
    const std::string_view rest = text_.substr(at_);
    for (const std::string_view spelling : kLongSymbols) {
      if (rest.starts_with(spelling)) {
        return cut(Token::Kind::kSymbol, spelling.size());
      }
    }
    if (rest.front() > ' ' && rest.front() <= '~') {
      return cut(Token::Kind::kSymbol, 1);
    }
    const std::string_view character = rest.substr(0, std::max<std::size_t>(utf8_length(rest), 1));
    return SyntaxError{at_, "unexpected character `" + printable(character) + "`",
                       "use plain ASCII quotes, spaces and operators; a field with other signs in "
                       "its name goes in backticks"};
  }

  std::string_view text_;
  std::size_t at_;
};

}  // namespace

bool Token::is(std::string_view spelling) const {
  return (kind == Kind::kSymbol || kind == Kind::kWord) && equal_ignoring_case(text, spelling);
}

Result<std::vector<Token>, SyntaxError> tokenize(std::string_view text, std::size_t from,
                                                 std::string_view stops) {
  Lexer lexer(text, from);
  std::vector<Token> tokens;
  while (lexer.more(stops)) {
    Result<Token, SyntaxError> token = lexer.next();
    if (!token) {
      return token.error();
    }
    tokens.push_back(std::move(*token));
  }
  tokens.push_back(lexer.end());
  return tokens;
}

bool is_word(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && word_length(text) == text.size();
}

}  // namespace weir::expr
