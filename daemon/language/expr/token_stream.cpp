#include "expr/token_stream.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"

namespace weir::expr {
namespace {

struct ForeignSymbol {
  std::string_view symbol;
  std::string_view instead;
};

constexpr auto kForeignSymbols = std::to_array<ForeignSymbol>({
    {"&&", "`and`"},
    {"!", "`not`"},
    {"&", "`and`, or `bit_and(a, b)`"},
    {"|", "`or`, or `bit_or(a, b)`"},
    {"^", "`power(a, b)` or `bit_xor(a, b)`"},
    {"**", "`power(a, b)`"},
    {"~", "`regexp_like(text, pattern)` or `bit_not(a)`"},
    {"<<", "`shift_left(a, n)`"},
    {">>", "`shift_right(a, n)`"},
    {"=>", "`>=`"},
    {"=<", "`<=`"},
    {"===", "`=`"},
    {"!==", "`!=`"},
    {"?", "`if(condition, a, b)` or `coalesce(a, b)`"},
});

std::string describe_token(const Token& token) {
  switch (token.kind) {
    case Token::Kind::kEnd:
      return "the end";
    case Token::Kind::kText:
      return "the text '" + printable(token.text, 40) + "'";
    case Token::Kind::kProperty:
      return "`$" + printable(token.text, 40) + "`";
    default:
      return "`" + printable(token.text, 40) + "`";
  }
}

}  // namespace

const Token& TokenStream::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenStream::take() {
  const Token& token = peek();
  ++next_;
  return token;
}

bool TokenStream::accept(std::string_view spelling) {
  if (!peek().is(spelling)) {
    return false;
  }
  ++next_;
  return true;
}

void TokenStream::expect(std::string_view spelling) {
  if (!accept(spelling)) {
    unexpected("`" + std::string(spelling) + "`");
  }
}

void TokenStream::fail(SyntaxError error) {
  if (!error_) {
    error_ = std::move(error);
  }
  next_ = tokens_.size();
}

void TokenStream::unexpected(std::string_view wanted) {
  const Token& token = peek();
  for (const auto& [symbol, instead] : kForeignSymbols) {
    if (token.is(symbol)) {
      fail({token.offset, describe_token(token) + " is not an operator",
            "write " + std::string(instead)});
      return;
    }
  }
  const bool brace = token.is("{");
  fail({token.offset, "expected " + std::string(wanted) + ", but found " + describe_token(token),
        brace ? "a field needs no braces in an expression" : ""});
}

}  // namespace weir::expr
