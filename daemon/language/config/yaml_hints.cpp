#include "config/yaml_hints.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <string>

namespace weir::config {
namespace {

// A mistake that is recognised in a line which fails to parse. The pattern's group marks its place.
struct Hint {
  std::string_view pattern;
  std::string_view message;
  std::string_view mend;
};

constexpr auto kHints = std::to_array<Hint>({
    {R"(^ *(\t))", "YAML cannot be indented with tabs", "use spaces"},
    {R"(^(?:[^"'#]|"[^"]*"|'[^']*')*?(\{)[^{}:,]*(?::[^ {}][^{}]*)?\})", kUnquotedBrace, kQuoteIt},
    {R"(: +(!))", "YAML reads ! as the start of a tag", "write `not`, or put the value in quotes"},
    {R"(: +([`@%]))", "a YAML value cannot start with this character", kQuoteIt},
    {R"(^[^"'{]*: +("[^"\\]*"|'[^']*') *[^ #,'}\]])",
     "YAML ends this value at its closing quote, but more follows",
     "put the whole value in the other kind of quotes"},
    {R"(^[^"'{#]*: +[^"'{#]*(:)(?: |$))", "YAML reads a colon and a space as the start of a map",
     "put the whole value in quotes, or the next key on a line of its own"},
    {R"([{,] *\w+: +[^"'{}\[,]*\w(\[))", "inside { }, YAML reads an unquoted [ as a list",
     kQuoteIt},
    {R"([{\[,] *\w+: +[^"'{}\[,]*\([^"'(){},]*(,))", kCutAtComma, kQuoteComma},
});

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

// Whether a space that follows `before` would indent, or end a key or a list's dash.
bool stands_for_syntax(std::string_view before) {
  constexpr std::size_t kLongestStart = 200;
  before = before.substr(before.size() - std::min(before.size(), kLongestStart));
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  static const RE2 start(R"([ -]*(?:\w+:)?)", RE2::Latin1);
  return RE2::FullMatch(re2::StringPiece(line.data(), line.size()), start);
}

}  // namespace

std::optional<expr::SyntaxError> screen_yaml(std::string_view text) {
  // Brackets in quotes and comments count too, so this is far looser than the real limit.
  constexpr std::size_t kMostOpenBrackets = 20 * kDeepestNesting;
  std::size_t open = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') {
      return expr::SyntaxError{i, "the file holds a control character", "save it as UTF-8 text"};
    }
    if (text.substr(i).starts_with(kNoBreakSpace) && stands_for_syntax(text.substr(0, i))) {
      return expr::SyntaxError{i, "this is a no-break space, which YAML does not take for a space",
                               "type the space again; such come with text from web pages"};
    }
    if ((c == '[' || c == '{') && ++open > kMostOpenBrackets) {
      return expr::SyntaxError{i, "the file is nested too deeply"};
    }
    if ((c == ']' || c == '}') && open > 0) {
      --open;
    }
  }
  return std::nullopt;
}

expr::SyntaxError explain_yaml_error(std::string_view text, std::size_t offset,
                                     std::string_view complaint) {
  offset = std::min(offset, text.size() - (text.ends_with('\n') ? 1 : 0));
  const std::size_t start = text.substr(0, offset).rfind('\n') + 1;
  const std::string_view line = text.substr(start, text.find('\n', start) - start);
  for (const Hint& hint : kHints) {
    re2::StringPiece place;
    if (RE2::PartialMatch(re2::StringPiece(line.data(), line.size()),
                          RE2(std::string(hint.pattern), RE2::Latin1), &place)) {
      return {static_cast<std::size_t>(place.data() - text.data()), std::string(hint.message),
              std::string(hint.mend)};
    }
  }
  return {offset, "this is not valid YAML: " + std::string(complaint),
          "check the indentation, brackets and quotes here and just above"};
}

bool quote_is_closed(std::string_view text) {
  const char quote = text.front();
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (quote == '"' ? text[i] == '\\' : text.substr(i).starts_with("''")) {
      ++i;
    } else if (text[i] == quote) {
      return true;
    }
  }
  return false;
}

}  // namespace weir::config
