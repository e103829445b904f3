#include "expr/parse.h"

#include <string>
#include <utility>

#include "expr/parser.h"

namespace weir::expr {
namespace {

constexpr std::string_view kBraceMend = "write `{{` and `}}` for the braces themselves";

Result<Node, SyntaxError> parse_all(std::vector<Token> all) {
  TokenStream tokens(std::move(all));
  Node node = read_expression(tokens);
  if (tokens.peek().kind != Token::Kind::kEnd) {
    tokens.unexpected("an operator or the end");
  }
  if (tokens.error()) {
    return *tokens.error();
  }
  return node;
}

// Reads the hole that opens at `at`, and moves `at` past it.
Result<TemplateSyntax::Hole, SyntaxError> parse_hole(std::string_view text, std::size_t& at) {
  Result<std::vector<Token>, SyntaxError> tokens = tokenize(text, at + 1, ":}");
  if (!tokens) {
    return tokens.error();
  }
  const std::size_t stop = tokens->back().offset;
  const std::size_t close = text.find('}', stop);
  if (close == std::string_view::npos) {
    return SyntaxError{at, "this `{` is never closed", std::string(kBraceMend)};
  }
  if (tokens->size() == 1) {
    return SyntaxError{at, "there is nothing to insert here", std::string(kBraceMend)};
  }
  if (tokens->size() == 2 && tokens->front().kind == Token::Kind::kText && stop != close) {
    return SyntaxError{at, "this looks like JSON, but `{` inserts a value",
                       std::string(kBraceMend)};
  }

  TemplateSyntax::Hole hole{.format_offset = stop};
  if (stop != close) {
    hole.format_offset = stop + 1;
    hole.format = text.substr(stop + 1, close - stop - 1);
  } else if (const auto last = tokens->end() - 2; last->is("...")) {
    hole.format = "...";
    tokens->erase(last);
  }
  Result<Node, SyntaxError> value = parse_all(std::move(*tokens));
  if (!value) {
    return value.error();
  }
  hole.value = std::move(*value);
  at = close + 1;
  return hole;
}

}  // namespace

Result<Node, SyntaxError> parse_expression(std::string_view text) {
  Result<std::vector<Token>, SyntaxError> tokens = tokenize(text);
  if (!tokens) {
    return tokens.error();
  }
  return parse_all(std::move(*tokens));
}

Result<TemplateSyntax, SyntaxError> parse_template(std::string_view text) {
  TemplateSyntax syntax;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const bool doubled = rest.starts_with("{{") || rest.starts_with("}}");
    if (doubled || rest.front() != '{') {
      syntax.text_after += rest.front();
      at += doubled ? 2 : 1;
      continue;
    }
    Result<TemplateSyntax::Hole, SyntaxError> hole = parse_hole(text, at);
    if (!hole) {
      return hole.error();
    }
    hole->text_before = std::exchange(syntax.text_after, {});
    hole->text_offset = std::exchange(syntax.text_after_offset, at);
    syntax.holes.push_back(std::move(*hole));
  }
  return syntax;
}

}  // namespace weir::expr
