// Text to a statement. What SQL has and Weir does not is refused here by name, where it can be.
#pragma once

#include <string_view>

#include "base/result.h"
#include "sql/syntax.h"

namespace weir::sql {

Result<Statement, expr::SyntaxError> parse(std::string_view text);

}  // namespace weir::sql
