// The errors for names that an expression may not use, or not in that way.
#pragma once

#include "base/function.h"
#include "expr/compiler.h"

namespace weir::expr {

// `name` is the path as written, such as `a.b`, and `field` the node of its first part.
SyntaxError unknown_field(const Node& field, std::string_view name, const Layout& layout);
SyntaxError unknown_property(const Node& property);
SyntaxError unknown_function(const Node& call, const Scope& scope);
SyntaxError wrong_argument_count(const Node& call, Arity arity);
SyntaxError unknown_model(const Node& call, const Registry& registry);
SyntaxError wrong_input_count(const Node& call, std::size_t wanted);
// `name` is the value of `argument`, or null if that is no constant.
SyntaxError unknown_schedule(const Node& argument, Value name, const Registry& registry);

}  // namespace weir::expr
