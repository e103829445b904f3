// The grammar of expressions, over tokens that may belong to a longer statement.
#pragma once

#include <cstddef>

#include "expr/syntax.h"
#include "expr/token_stream.h"

namespace weir::expr {

// No tree is taller, so whatever walks one may recurse.
inline constexpr std::size_t kTallestTree = 128;

// What a language around expressions adds to them. It reads from the same tokens.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual void before_value() = 0;
  // Returns what takes the call's place.
  virtual Node after_call(Node call) = 0;
};

// Reads one expression, and stops before the first token that cannot continue it. The result
// means nothing if `tokens` has an error afterwards.
Node read_expression(TokenStream& tokens, Dialect* dialect = nullptr);

}  // namespace weir::expr
