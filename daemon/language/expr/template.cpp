#include <algorithm>
#include <list>
#include <utility>

#include "base/characters.h"
#include "base/csv_cell.h"
#include "expr/compiler.h"
#include "expr/format.h"

namespace weir::expr {

struct Template::Program {
  enum class Encoding : std::uint8_t { kNone, kLevel, kLevels };

  struct Hole {
    std::string text_before;
    Expression value;
    Format format;
    Encoding encoding = Encoding::kNone;
    std::string field;  // As in Gap.
  };

  std::vector<Hole> holes;
  std::string text_after;
  std::string text;
  bool is_csv_row = false;
  std::list<std::string> format_texts;  // What the formats borrow from.
};

namespace {

using Encoding = Template::Program::Encoding;

bool needs_encoding(std::string_view character, bool leading, Encoding encoding) {
  switch (character.front()) {
    case '+':
    case '#':
    case '%':
      return true;
    case '$':
      return leading;
    case '/':
      return encoding == Encoding::kLevel;
    default:
      return is_barred_from_topics(character);
  }
}

// Percent-encodes the value that ends `out`, by writing it again behind itself.
void encode_from(std::string& out, std::size_t start, Encoding encoding) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  const std::size_t end = out.size();
  std::size_t first_encoded = end;
  for (std::size_t at = start; at < end;) {
    const std::string_view character = first_character(std::string_view(out).substr(at, end - at));
    const std::size_t next = at + character.size();
    if (needs_encoding(character, at == start, encoding)) {
      first_encoded = std::min(first_encoded, at);
      for (; at < next; ++at) {
        const auto byte = static_cast<unsigned char>(out[at]);
        out.append({'%', kHex[byte >> 4], kHex[byte & 0xf]});
      }
    } else if (first_encoded < at) {
      out.append(out, at, next - at);
    }
    at = next;
  }
  out.erase(first_encoded, end - first_encoded);
}

std::optional<SyntaxError> check_topic_text(std::string_view text, std::size_t offset) {
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    if (character == "+" || character == "#") {
      return SyntaxError{offset,
                         "a topic to publish on cannot hold `" + std::string(character) + "`",
                         "insert a field, as in `{device}`"};
    }
    if (is_barred_from_topics(character)) {
      return SyntaxError{offset, "a topic cannot hold `" + printable(character) + "`", ""};
    }
    offset += character == "{" ? 2 : character.size();  // A `}` need not have been doubled.
    text.remove_prefix(character.size());
  }
  return std::nullopt;
}

template <typename ChooseEncoding>
Result<Template, SyntaxError> compile_template(const TemplateSyntax& syntax, const Scope& scope,
                                               const ChooseEncoding& encoding_of,
                                               bool is_csv_row = false) {
  auto program = std::make_shared<Template::Program>();
  program->is_csv_row = is_csv_row;
  for (const TemplateSyntax::Hole& hole : syntax.holes) {
    const Result<Expression, SyntaxError> value = compile(hole.value, scope);
    if (!value) {
      return value.error();
    }
    const Result<Format> format =
        Format::parse(program->format_texts.emplace_back(hole.format == "..." ? "" : hole.format));
    if (!format) {
      return SyntaxError{hole.format_offset, format.error().message, ""};
    }
    const bool is_field = hole.value.kind == Node::Kind::kField && hole.format.empty();
    program->holes.push_back(
        {hole.text_before, *value, *format, encoding_of(hole), is_field ? hole.value.name : ""});
  }
  program->text_after = syntax.text_after;
  program->text = to_text(syntax);
  return Template(std::move(program));
}

Encoding no_encoding(const TemplateSyntax::Hole& /*hole*/) { return Encoding::kNone; }

void render_csv_row(const Template::Program& program, const Frame& frame, std::string& out) {
  std::string cell;
  const auto add_own_text = [&](std::string_view text) {
    for (const char c : text) {
      if (c == ',') {
        out.append(csv_cell(std::exchange(cell, {}))).push_back(',');
      } else {
        cell += c;
      }
    }
  };
  for (const Template::Program::Hole& hole : program.holes) {
    add_own_text(hole.text_before);
    if (const Value value = hole.value.evaluate(frame); !value.is_null()) {
      hole.format.append(cell, value);
    }
  }
  // A block of YAML ends in a line break, which is no part of the last cell.
  const std::string_view last = program.text_after;
  add_own_text(last.substr(0, last.find_last_not_of('\n') + 1));
  out += csv_cell(cell);
}

}  // namespace

Result<Template, SyntaxError> compile_text(const TemplateSyntax& syntax, const Scope& scope) {
  return compile_template(syntax, scope, no_encoding);
}

Result<Template, SyntaxError> compile_csv_row(const TemplateSyntax& syntax, const Scope& scope) {
  return compile_template(syntax, scope, no_encoding, true);
}

Result<Template, SyntaxError> compile_topic(const TemplateSyntax& syntax, const Scope& scope,
                                            std::span<const std::string> spanning) {
  if (syntax.holes.empty() && syntax.text_after.empty()) {
    return SyntaxError{0, "a topic cannot be empty", ""};
  }
  for (const TemplateSyntax::Hole& hole : syntax.holes) {
    if (const auto error = check_topic_text(hole.text_before, hole.text_offset)) {
      return *error;
    }
  }
  if (const auto error = check_topic_text(syntax.text_after, syntax.text_after_offset)) {
    return *error;
  }
  return compile_template(syntax, scope, [&](const TemplateSyntax::Hole& hole) {
    const bool spans = hole.value.kind == Node::Kind::kField &&
                       std::ranges::find(spanning, hole.value.name) != spanning.end();
    return spans || hole.format == "..." ? Encoding::kLevels : Encoding::kLevel;
  });
}

std::vector<Template::Gap> Template::gaps() const {
  std::vector<Gap> gaps;
  gaps.reserve(program_->holes.size());
  for (const Program::Hole& hole : program_->holes) {
    gaps.push_back({hole.text_before, hole.field, hole.encoding == Encoding::kLevels});
  }
  return gaps;
}

std::string_view Template::text_after() const { return program_->text_after; }

void Template::render(const Frame& frame, std::string& out) const {
  if (program_->is_csv_row) {
    render_csv_row(*program_, frame, out);
    return;
  }
  for (const Program::Hole& hole : program_->holes) {
    out += hole.text_before;
    const std::size_t start = out.size();
    hole.format.append(out, hole.value.evaluate(frame));
    if (hole.encoding != Encoding::kNone) {
      encode_from(out, start, hole.encoding);
    }
  }
  out += program_->text_after;
}

const std::string& Template::text() const { return program_->text; }

}  // namespace weir::expr
