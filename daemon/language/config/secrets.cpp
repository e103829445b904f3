#include "config/secrets.h"

#include <algorithm>
#include <array>

#include "base/suggest.h"
#include "base/text.h"

namespace weir::config {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

bool names_secret(std::string_view word) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"password", "secret", "token", "authorization", "headers"});
  constexpr auto kShortWords = std::to_array<std::string_view>({"pass", "passwd", "pw", "pwd"});
  return std::ranges::count(kShortWords, word) > 0 ||
         std::ranges::any_of(kWords, [&](std::string_view end) { return word.ends_with(end); }) ||
         closest_word(word, std::span(kWords).first(1));
}

// Where the value of the line's first secret key begins.
std::size_t secret_value_start(std::string_view line) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz_";
  const std::string lower = to_lower(line);
  const std::size_t first_word = lower.find_first_of(kLetters);
  for (std::size_t word = first_word; word != kNone;) {
    const std::size_t end = std::min(lower.find_first_not_of(kLetters, word), lower.size());
    const std::size_t sign = lower.find_first_not_of("\"' \t", end);
    const bool has_sign = sign != kNone && (lower[sign] == ':' || lower[sign] == '=');
    // The colon of a line's first key may be the very thing that is missing.
    if ((has_sign || word == first_word) &&
        names_secret(std::string_view(lower).substr(word, end - word))) {
      return std::min(lower.find_first_not_of(" \t", has_sign ? sign + 1 : end), lower.size());
    }
    word = lower.find_first_of(kLetters, end);
  }
  return kNone;
}

// Whether the line at `start` is indented under a secret key.
bool continues_secret(std::string_view text, std::size_t start, std::size_t indent) {
  while (start > 0) {
    const std::size_t end = start - 1;
    start = text.substr(0, end).rfind('\n') + 1;
    const std::string_view line = text.substr(start, end - start);
    if (line.find_first_not_of(" \t") < indent) {
      return secret_value_start(line) != kNone;
    }
  }
  return false;
}

// Where the `user:password` before `at` begins; a URL may lack its scheme.
std::size_t login_start(std::string_view line, std::size_t at) {
  if (const std::size_t scheme = line.find("://"); scheme < at) {
    return scheme + 3;
  }
  const std::size_t word = line.find_last_of(" \t", at) + 1;
  return line.find(':', word) < at ? word : at;
}

void blank(std::string& line, std::size_t from, std::size_t to) {
  if (from < to) {
    line.replace(from, to - from, to - from, '*');
  }
}

}  // namespace

std::string line_without_secrets(std::string_view text, std::size_t start) {
  const std::string_view written = text.substr(start, text.find('\n', start) - start);
  std::string line(written);
  const std::size_t indent = line.find_first_not_of(" \t");
  blank(line, continues_secret(text, start, indent) ? indent : secret_value_start(written),
        line.size());
  if (const std::size_t at = written.rfind('@'); at != kNone) {
    blank(line, login_start(written, at), at);
  }
  // A webhook's whole URL may be its secret.
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (const std::size_t at = written.find(scheme); at != kNone) {
      blank(line, at + scheme.size(), line.size());
    }
  }
  return line;
}

}  // namespace weir::config
