// Finds what a name calls, and makes the operation that calls it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/function.h"
#include "base/registry.h"
#include "base/result.h"
#include "expr/builtin.h"
#include "expr/cell.h"
#include "expr/operand.h"

namespace weir::expr {

// Its first argument names what it calls, so it is in no table.
inline constexpr std::string_view kPredict = "predict";

// Exactly one of the three is set.
struct Callee {
  const Builtin* builtin = nullptr;
  const Remembering* remembering = nullptr;
  std::shared_ptr<const ScalarFunction> plugin;
  Arity arity;
};

// Built-in functions come first, so a plugin cannot change what an expression means.
std::optional<Callee> find_function(std::string_view name, const Registry& registry);

struct BadArgument {
  std::size_t index = 0;
  std::string message;
};

// The number of arguments must be right.
Result<Operand, BadArgument> make_call(const Builtin& builtin, Operands arguments);
Operand make_call(std::shared_ptr<const ScalarFunction> plugin, Operands arguments);

}  // namespace weir::expr
