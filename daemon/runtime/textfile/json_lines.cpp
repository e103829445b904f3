#include "textfile/json_lines.h"

#include <fmt/core.h>

#include <utility>

#include "base/json_text.h"
#include "base/text.h"

namespace weir::textfile {
namespace {

std::string_view next_filled_line(LineReader& lines) {
  while (const std::optional<LineReader::Line> line = lines.next()) {
    if (const std::string_view text = trim(line->text); !text.empty()) {
      return text;
    }
  }
  return {};
}

bool is_spread(LineReader lines, bool keeps_lone_array) {
  const std::string_view first = next_filled_line(lines);
  if (first == "[" || first == "{" || !first.starts_with('[')) {
    return first == "[" || first == "{";
  }
  std::string_view inside = first.substr(1);
  std::string_view whole = first;
  return take_token(inside) == "{" &&
         (take_value(whole).empty() || (!keeps_lone_array && next_filled_line(lines).empty()));
}

std::size_t depth_after(std::string_view token, std::size_t depth) {
  if (token == "{") {
    return depth + 1;
  }
  return token == "}" && depth > 0 ? depth - 1 : depth;
}

}  // namespace

JsonLines::JsonLines(LineReader& lines, bool keeps_lone_array)
    : lines_(lines), spread_(is_spread(lines.ahead(), keeps_lone_array)) {}

Result<std::optional<std::string_view>> JsonLines::next() {
  if (spread_) {
    return next_object();
  }
  Result<std::optional<std::string_view>> line = next_line();
  first_line_ = lines_.line_number();
  return line;
}

Result<std::optional<std::string_view>> JsonLines::next_line() {
  while (const std::optional<LineReader::Line> line = lines_.next()) {
    if (line->too_long) {
      return Error{fmt::format("the line is longer than {} MiB", lines_.max_line() >> 20U)};
    }
    if (const std::string_view text = trim(line->text); !text.empty() && !text.starts_with("//")) {
      return std::optional(text);
    }
  }
  return {std::nullopt};
}

Result<std::optional<std::string_view>> JsonLines::next_object() {
  object_.clear();
  for (std::size_t depth = 0; object_.empty() || depth > 0;) {
    const std::string_view token = take_token(rest_);
    if (token.empty() && rest_.empty()) {
      Result<std::optional<std::string_view>> line = next_line();
      first_line_ = object_.empty() ? lines_.line_number() : first_line_;
      if (!line || !*line) {
        return line && depth > 0 ? Error{"the file ends inside an object"} : line;
      }
      rest_ = **line;
    } else if (token.empty() || object_.size() > lines_.max_line()) {
      rest_ = {};
      return Error{token.empty() ? "a string has no end" : "the object is too large"};
    } else if (depth > 0 || (token != "[" && token != "]" && token != ",")) {
      object_ += token;
      depth = depth_after(token, depth);
    }
  }
  return std::optional<std::string_view>(object_);
}

}  // namespace weir::textfile
