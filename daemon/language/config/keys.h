// Every key of the configuration is described once, by a row in its section's table, which stands
// beside that section's reader. Files are checked against the tables, and the JSON Schema and what
// the console's editor accepts follow from them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace weir::config {

struct Keys;

enum class Takes : std::uint8_t {
  kText,
  kTexts,  // One, or a list.
  kFile,   // A path, relative to the file that names it.
  kTopic,  // To publish on.
  kExpression,
  kTemplate,
  kDuration,
  kPeriod,  // A duration above 0.
  kSize,
  kCount,  // A whole number above 0.
  kRate,   // Any number above 0.
  kBoolean,
  kChoice,     // One of `words`, read as its position among them.
  kFields,     // A map of names to expressions.
  kFieldList,  // The same, or a field, or a list of fields.
  kSection,
  kSections,  // One, or a list.
  kList,      // Of sections.
  kNamed,     // A map of names to sections.
  kAnything,
};

// Lists of words are written with spaces between them.
struct Key {
  std::string_view name;
  Takes takes = Takes::kText;
  std::string_view fallback;  // The default, as a user would write it, if one can.
  std::string_view help;
  std::string_view words;  // Taken besides the values of its kind.
  const Keys* section = nullptr;
  bool or_expression = false;  // In place of a value of its kind, it takes an expression.
  bool safe = false;
};

// Lets the console's editor use the key (see editor.h). That is right only if reading the key
// touches nothing but the text: no file, plugin, secret or network.
constexpr Key safe(Key key) {
  key.safe = true;
  return key;
}

constexpr Key or_expression(Key key) {
  key.or_expression = true;
  return key;
}

constexpr Key nested(std::string_view name, Takes takes, const Keys& section,
                     std::string_view help) {
  return {.name = name, .takes = takes, .help = help, .section = &section};
}

// The keys of a table whose rows hold more than a key.
template <typename Row, std::size_t Size, typename KeyOf>
constexpr std::array<Key, Size> column_of_keys(const std::array<Row, Size>& rows, KeyOf key_of) {
  std::array<Key, Size> keys;
  std::ranges::transform(rows, keys.begin(), key_of);
  return keys;
}

struct Keys {
  std::string_view name;
  std::string_view what;  // For messages: "a source".
  std::span<const Key> keys;
  std::string_view required;
  std::string_view shorthand;     // The key that a lone scalar is the value of.
  std::string_view spare_prefix;  // Keys that start so are ignored; they can hold anchors.
  std::string_view instead;       // A key that stands in for the required ones.

  const Key* find(std::string_view key) const;
};

std::vector<std::string_view> split_words(std::string_view words);

extern const Keys kFileSection;
// The tables below that of the file, each once.
std::vector<const Keys*> all_sections();

}  // namespace weir::config
