// A parser's place among tokens. The first error is kept and ends the stream, so that a parser
// carries on to its own end, and its caller asks for `error` once.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "expr/lexer.h"

namespace weir::expr {

class TokenStream {
 public:
  // The last token must be a kEnd.
  explicit TokenStream(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  const Token& peek(std::size_t ahead = 0) const;
  const Token& take();
  // Takes the next token if it is that word or symbol.
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);

  void fail(SyntaxError error);
  // Fails at the next token, which is not `wanted`. Knows the habits of other languages.
  void unexpected(std::string_view wanted);
  const std::optional<SyntaxError>& error() const { return error_; }

 private:
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::optional<SyntaxError> error_;
};

}  // namespace weir::expr
