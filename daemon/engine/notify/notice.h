// Reading and amending a notice, which this layer holds as a map of its fields.
#pragma once

#include <string_view>

#include "base/arena.h"
#include "base/value.h"
#include "plan/alert.h"

namespace weir::notify {

// The field of the notice, or else of its `data`. A name with dots may be a path. Never absent.
Value field_of(Value notice, std::string_view name);
// Empty unless the field is text.
std::string_view text_of(Value notice, std::string_view name);
plan::Severity severity_of(Value notice);
std::string_view name_of(plan::Severity severity);

// A copy in which the field has that value. It borrows from both.
Value with_field(Value notice, std::string_view name, Value value, Arena& arena);

}  // namespace weir::notify
