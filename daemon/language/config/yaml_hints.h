// Turns what is wrong with a file's YAML into words that name the likely mistake.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "expr/syntax.h"

namespace weir::config {

inline constexpr std::size_t kDeepestNesting = 100;
inline constexpr std::string_view kUnquotedBrace = "YAML reads an unquoted { as the start of a map";
inline constexpr std::string_view kQuoteIt = "put the whole value in quotes";
inline constexpr std::string_view kCutAtComma =
    "YAML ends the value at this comma, before its bracket or quote is closed";
inline constexpr std::string_view kQuoteComma =
    "inside { } or [ ], put a value that holds a comma in quotes";

// Finds text that the parser would misread, or on which it would spend far too much memory.
std::optional<expr::SyntaxError> screen_yaml(std::string_view text);

// Explains the `complaint` that the parser made at `offset`.
expr::SyntaxError explain_yaml_error(std::string_view text, std::size_t offset,
                                     std::string_view complaint);

// Whether the quoted scalar that `text` starts with has an end.
bool quote_is_closed(std::string_view text);

}  // namespace weir::config
