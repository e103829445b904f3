// Regular expressions. They are RE2's, so matching takes time in proportion to the text.
#pragma once

#include <memory>
#include <string_view>

#include "base/result.h"

namespace weir::expr {

class Pattern;

Result<std::shared_ptr<const Pattern>> compile_pattern(std::string_view text);

}  // namespace weir::expr
