#include "expr/text_search.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstring>

#include "base/characters.h"

namespace weir::expr {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;

std::string_view lowered(std::string_view text, Arena& arena) {
  const std::span<char> out = arena.allocate<char>(text.size());
  std::ranges::transform(text, out.begin(), absl::ascii_tolower);
  return {out.data(), out.size()};
}

// With `%` as the only wildcard, the first place of each piece is as good as any later one.
bool matches_pieces(std::string_view text, std::string_view pattern) {
  std::size_t wildcard = pattern.find('%');
  if (wildcard == kNotFound) {
    return text == pattern;
  }
  if (!text.starts_with(pattern.substr(0, wildcard))) {
    return false;
  }
  text.remove_prefix(wildcard);
  while (true) {
    pattern.remove_prefix(wildcard + 1);
    wildcard = pattern.find('%');
    if (wildcard == kNotFound) {
      return text.ends_with(pattern);
    }
    const std::size_t at = find_text(text, pattern.substr(0, wildcard));
    if (at == kNotFound) {
      return false;
    }
    text.remove_prefix(at + wildcard);
  }
}

// Only the latest `%` need ever take more text, so there is one point to go back to.
std::optional<bool> matches_by_retrying(std::string_view text, std::string_view pattern,
                                        std::string_view escape, LetterCase letter_case) {
  constexpr std::uint64_t kStepsACharacter = 16;
  std::uint64_t steps_left = kStepsACharacter * (std::uint64_t{text.size()} + pattern.size());
  std::optional<std::string_view> retry_pattern;
  std::string_view retry_text;
  while (!text.empty() || !pattern.empty()) {
    // A long escape takes as long to compare as that many characters.
    const std::uint64_t steps = 1 + (escape.size() / kStepsACharacter);
    if (steps > steps_left) {
      return std::nullopt;
    }
    steps_left -= steps;
    const bool escaped = !escape.empty() && pattern.starts_with(escape) && pattern != escape;
    pattern.remove_prefix(escaped ? escape.size() : 0);
    const std::string_view wanted = first_character(pattern);
    const std::string_view got = first_character(text);
    pattern.remove_prefix(wanted.size());
    const bool same =
        letter_case == LetterCase::kAny ? equal_ignoring_case(wanted, got) : wanted == got;
    if (!escaped && wanted == "%") {
      retry_pattern = pattern;
      retry_text = text;
    } else if (!got.empty() && (same || (!escaped && wanted == "_"))) {
      text.remove_prefix(got.size());
    } else if (retry_pattern && !got.empty()) {
      pattern = *retry_pattern;
      text = retry_text = skip_characters(retry_text, 1);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

std::size_t find_text(std::string_view text, std::string_view part) {
  if (part.size() <= 1 || text.empty()) {
    return text.find(part);
  }
  // The standard library compares all of `part` at each place; memmem does not.
  const void* found = ::memmem(text.data(), text.size(), part.data(), part.size());
  return found == nullptr ? kNotFound
                          : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

std::optional<bool> matches_like(std::string_view text, std::string_view pattern,
                                 std::string_view escape, LetterCase letter_case, Arena& arena) {
  // A broken byte of the pattern must not match a part of a whole character.
  const bool is_plain = pattern.find('_') == kNotFound && is_utf8(pattern) &&
                        (escape.empty() || find_text(pattern, escape) == kNotFound);
  if (!is_plain) {
    return matches_by_retrying(text, pattern, escape, letter_case);
  }
  if (letter_case == LetterCase::kExact) {
    return matches_pieces(text, pattern);
  }
  const Arena::Scope scope(arena);
  return matches_pieces(lowered(text, arena), lowered(pattern, arena));
}

}  // namespace weir::expr
