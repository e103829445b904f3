// Text to syntax trees.
#pragma once

#include <string_view>

#include "base/result.h"
#include "expr/syntax.h"

namespace weir::expr {

Result<Node, SyntaxError> parse_expression(std::string_view text);
Result<TemplateSyntax, SyntaxError> parse_template(std::string_view text);

}  // namespace weir::expr
