// Searches in text whose cost follows the lengths of text and pattern, and not their product. Both
// can come from a payload.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/arena.h"

namespace weir::expr {

// As std::string_view::find.
std::size_t find_text(std::string_view text, std::string_view part);

enum class LetterCase : std::uint8_t { kExact, kAny };

// SQL's `like`. `escape` may be empty. Nothing if the pattern has `_` or escapes, and matching it
// would compare each character more than 16 times on average.
std::optional<bool> matches_like(std::string_view text, std::string_view pattern,
                                 std::string_view escape, LetterCase letter_case, Arena& arena);

}  // namespace weir::expr
