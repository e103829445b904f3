// Between values and the text that spells them, the same in every locale.
#pragma once

#include <string>
#include <string_view>

#include "base/value.h"

namespace weir {

// The integer or double that all of `text` spells, white space aside; else null.
Value parse_number(std::string_view text);

// A number as it is, text that spells one as that number, and anything else null.
inline Value to_number(Value value) {
  if (value.is_number()) [[likely]] {
    return value;
  }
  return value.is(Type::kText) ? parse_number(value.as_text()) : Value();
}

// Text as it is, a time as RFC 3339, and anything else as its JSON.
void append_text(std::string& out, Value value);
std::string to_text(Value value);

}  // namespace weir
