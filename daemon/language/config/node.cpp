#include "config/node.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/characters.h"
#include "base/text.h"

namespace weir::config {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n'; }

// One character of a scalar: how many bytes spell it, and how many it stands for, blanks aside.
struct Spelling {
  std::size_t written = 1;
  std::size_t meant = 1;
};

Spelling spelling_of_escape(std::string_view source) {
  const char letter = source.size() > 1 ? source[1] : ' ';
  if (is_blank(letter) || letter == 'n' || letter == 't') {
    return {2, 0};
  }
  const std::size_t hex = std::string_view("xuU").find(letter);
  if (hex == std::string_view::npos) {
    return {2, 1};
  }
  const std::string digits(source.substr(2, std::size_t{2} << hex));
  const auto code = std::strtoul(digits.c_str(), nullptr, 16);
  constexpr auto kLonger = std::to_array({0x80UL, 0x800UL, 0x10000UL});
  const auto extra = std::ranges::upper_bound(kLonger, code) - kLonger.begin();
  return {2 + digits.size(), 1 + static_cast<std::size_t>(extra)};
}

Spelling spelling_at(std::string_view source, char quote) {
  if (quote == '"' && source.starts_with('\\')) {
    return spelling_of_escape(source);
  }
  if (quote == '\'' && source.starts_with("''")) {
    return {2, 1};
  }
  return {1, is_blank(source.front()) ? 0U : 1U};
}

}  // namespace

// YAML folds and indents at will, but keeps all else in order, so only what is not blank is
// counted.
Place Node::place_of(std::size_t offset) const {
  const std::string_view source = place.file->text;
  if (!is(Kind::kScalar) || place.offset >= source.size()) {
    return place;
  }
  const std::string before = text_as_written(text, splices, offset);
  auto left = std::ssize(before) - std::ranges::count_if(before, is_blank);

  const char style = quoted ? source[place.offset] : ' ';
  std::size_t at = place.offset + (quoted ? 1 : 0);
  if (style == '|' || style == '>') {
    at = std::min(source.find('\n', at), source.size());
  }
  const bool at_end = trim(std::string_view(text).substr(std::min(offset, text.size()))).empty();
  while (at < source.size()) {
    const Spelling next = spelling_at(source.substr(at), style);
    if (left <= 0 && (next.meant > 0 || at_end)) {
      break;
    }
    left -= static_cast<std::ptrdiff_t>(next.meant);
    at += next.written;
  }
  return {place.file, std::min(at, source.size())};
}

std::string File::inclusion_text() const {
  std::string places;
  for (Place at = included_at; at.file != nullptr; at = at.file->included_at) {
    const std::string_view before = std::string_view(at.file->text).substr(0, at.offset);
    places += fmt::format("{}{}:{}:{}", places.empty() ? "" : " from ", at.file->path,
                          1 + std::ranges::count(before, '\n'),
                          1 + count_characters(before.substr(before.rfind('\n') + 1)));
  }
  return places;
}

const File& Documents::add_file(std::string path, std::string text, Variables variables,
                                Place included_at) {
  return files_.emplace_back(File{.path = std::move(path),
                                  .text = std::move(text),
                                  .order = files_.size(),
                                  .variables = std::move(variables),
                                  .included_at = included_at});
}

Node& Documents::add_node(Node::Kind kind, Place place) {
  return nodes_.emplace_back(Node{.kind = kind, .id = nodes_.size(), .place = place});
}

}  // namespace weir::config
