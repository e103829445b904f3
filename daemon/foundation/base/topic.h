// MQTT topics, filters, and Weir's patterns: filters whose wildcards may have names.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace weir {

// Whether a broker would accept a message on `topic`; if not, why.
Status check_topic(std::string_view topic);

// Splits at each `/`, keeping empty levels.
std::vector<std::string_view> topic_levels(std::string_view topic);

class TopicPattern {
 public:
  // `{name}` and `+` match one level, `{name...}` one or more, a final `#` any number.
  static Result<TopicPattern> parse(std::string_view text);

  const std::string& text() const { return text_; }
  // The narrowest MQTT filter that covers the pattern.
  std::string filter() const;
  // The named levels, left to right.
  const std::vector<std::string>& names() const { return names_; }
  // Whether `name` is written `{name...}`.
  bool spans_levels(std::string_view name) const;
  bool has_unnamed_wildcard() const;

  // On a match, `named` holds the text of each of `names()`, borrowed from `topic`.
  bool match(std::string_view topic, std::vector<std::string_view>& named) const;
  // The topic with these values for `names()`, and `_` for each unnamed wildcard.
  std::string fill(std::span<const std::string_view> named) const;

 private:
  enum class Kind : std::uint8_t { kFixed, kOne, kOneOrMore, kRest };
  struct Level {
    Kind kind;
    std::string text;  // A fixed level, or a wildcard's name if it has one.
  };

  static Result<Level> parse_level(std::string_view text);

  std::string text_;
  std::vector<Level> levels_;
  std::vector<std::string> names_;
};

}  // namespace weir
