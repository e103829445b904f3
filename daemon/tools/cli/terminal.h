// Text for people: its colour, its width, and what may reach their terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace weir::cli {

enum class Tone : std::uint8_t { kPlain, kStrong, kFaint, kGood, kWarning, kBad };

// Whether standard output is a terminal that follows escape sequences.
bool output_is_terminal();

// Makes `text` printable, and colours it if standard output is a terminal and NO_COLOR is not set.
std::string paint(std::string_view text, Tone tone = Tone::kPlain);

// The columns that printable UTF-8 takes.
std::size_t display_width(std::string_view text);

// Prints one line of JSON, escaping the control characters that JSON itself lets pass.
bool print_json(std::string_view json);

}  // namespace weir::cli
