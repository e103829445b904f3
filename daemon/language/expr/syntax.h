// Expressions and templates as written: trees of plain data, with no field resolved yet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/kept.h"

namespace weir::expr {

// A problem at a byte offset of the text that was parsed.
struct SyntaxError {
  std::size_t offset = 0;
  std::string message;
  std::string mend;  // What to write instead; may be empty.
};

// The operators are named `or and not = != < <= > >= + - * / % ||`, `is null`, `is true`,
// `is false`, `is distinct from`, `between`, `in`, `like`, `ilike` and:
//   `list`     its items
//   `case`     condition, result, ..., the `else` result
//   `case of`  the subject, then candidate, result, ..., the `else` result
//   `cast`     the value, and the name of the function that converts it, as a literal
// `x is not null`, `x not in (...)` and their like are `not` around the plain form.
struct Node {
  enum class Kind : std::uint8_t {
    kLiteral,   // `value`
    kField,     // `name`
    kProperty,  // `$name`
    kMember,    // `operands[0].name`, also written `operands[0]['name']`
    kIndex,     // `operands[0][operands[1]]`
    kOperator,  // `name` on `operands`; includes `case`, `cast`, `in`, `between` and `like`
    kCall,      // `name(operands)`, the name in lower case; `count(*)` has no operands
    kFilter,    // `operands[0] filter (where operands[1])`
  };

  Kind kind = Kind::kLiteral;
  std::string name;
  KeptValue value;
  std::vector<Node> operands;
  std::size_t offset = 0;

  static Node field(std::string name);
};

struct TemplateSyntax {
  struct Hole {
    std::string text_before;
    Node value;
    std::string format;  // What follows the colon; may be empty.
    std::size_t text_offset = 0;
    std::size_t format_offset = 0;
  };

  std::vector<Hole> holes;
  std::string text_after;
  std::size_t text_after_offset = 0;
};

// One spelling for all that parse to the same tree; it parses back to that tree. Fingerprints are
// made from it, so it never changes.
std::string to_text(const Node& node);
std::string to_text(const TemplateSyntax& syntax);

// The top-level fields that `node` reads, each once, in order of appearance.
std::vector<std::string> fields_read(const Node& node);

}  // namespace weir::expr
