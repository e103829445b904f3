// What the parser and the printer must agree on.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "expr/syntax.h"

namespace weir::expr {

// Loosest first.
enum class Precedence : std::uint8_t {
  kOr,
  kAnd,
  kNot,
  kIs,
  kComparison,
  kJoin,
  kSum,
  kProduct,
  kSign,
  kPrimary,
};

constexpr Precedence tighter(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

// Of the operator of that name that follows its first operand, if there is one.
std::optional<Precedence> infix_precedence(std::string_view name);
Precedence precedence_of(const Node& node);

// The function that `cast(x as type)` stands for.
std::optional<std::string_view> cast_function(std::string_view type);

// Whether a field of this name needs backticks, although it is a word.
bool is_reserved(std::string_view word);

inline bool is_operator(const Node& node, std::string_view name) {
  return node.kind == Node::Kind::kOperator && node.name == name;
}

inline bool is_number_literal(const Node& node) {
  return node.kind == Node::Kind::kLiteral && node.value.get().is_number();
}

// The error for a `||` that was meant as `or`.
SyntaxError misused_bars(const Node& bars);
// That error, if `node` or one of its own operands is such a `||`.
std::optional<SyntaxError> find_misused_bars(const Node& node);

}  // namespace weir::expr
