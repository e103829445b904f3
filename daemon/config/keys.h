// Every key of the configuration, described once. The reader checks files against these tables, and
// the JSON Schema is made from them.
#pragma once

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
};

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

const Keys& file_keys();
const Keys& output_keys();
// Those beside the kind, in an output that a plugin delivers.
const Keys& plugin_output_keys();
// The tables below that of the file, each once.
std::vector<const Keys*> all_sections();

}  // namespace weir::config
