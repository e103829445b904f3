#include "expr/format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/characters.h"
#include "base/json_writer.h"
#include "base/value_text.h"
#include "expr/builtin.h"
#include "expr/calendar.h"
#include "expr/operators.h"

namespace weir::expr {
namespace {

constexpr int kWidestField = 200;
constexpr std::string_view kWholeTypes = "dxXbo";

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

// Removes and returns the first character if it is one of `set`; else 0.
char take_one_of(std::string_view& text, std::string_view set) {
  if (text.empty() || !is_one_of(text.front(), set)) {
    return 0;
  }
  const char taken = text.front();
  text.remove_prefix(1);
  return taken;
}

// Stops at a digit that would make the number too large, which leaves the text unread.
std::optional<int> take_size(std::string_view& text) {
  std::optional<int> size;
  while (!text.empty() && is_one_of(text.front(), "0123456789")) {
    const int more = (size.value_or(0) * 10) + (text.front() - '0');
    if (more > kWidestField) {
      break;
    }
    size = more;
    text.remove_prefix(1);
  }
  return size;
}

int base_of(char type) {
  switch (type) {
    case 'b':
      return 2;
    case 'o':
      return 8;
    case 'd':
      return 10;
    default:
      return 16;
  }
}

std::chars_format notation_of(char type) {
  if (type == 'e') {
    return std::chars_format::scientific;
  }
  return type == 'f' || type == '%' ? std::chars_format::fixed : std::chars_format::general;
}

void group_thousands(std::string& out, std::size_t first_digit) {
  std::size_t end = std::min(out.find_first_not_of("0123456789", first_digit), out.size());
  while (end > first_digit + 3) {
    end -= 3;
    out.insert(end, 1, ',');
  }
}

}  // namespace

Result<Format> Format::parse(std::string_view text) {
  Format format;
  if (text == "json") {
    format.kind_ = Kind::kJson;
    return format;
  }
  if (format.read_layout(text)) {
    return format;
  }
  if (!text.starts_with('%')) {
    return Error{"`" + printable(text) + "` is not a format; formats are written `.1f`, `04d`, " +
                 "`x`, `>8`, `.0%`, `%H:%M` or `json`"};
  }
  if (const Status status = check_time_pattern(text); !status) {
    return status.error();
  }
  Format time;
  time.kind_ = Kind::kTime;
  time.time_pattern_ = text;
  return time;
}

bool Format::read_layout(std::string_view text) {
  const std::string_view fill = first_character(text);
  if (text.size() > fill.size() && is_one_of(text[fill.size()], "<>^")) {
    fill_ = fill;
    text.remove_prefix(fill.size());
  }
  align_ = take_one_of(text, "<>^");
  sign_ = take_one_of(text, "+ ");
  zeros_ = take_one_of(text, "0") != 0;
  width_ = take_size(text).value_or(0);
  thousands_ = take_one_of(text, ",") != 0;
  if (take_one_of(text, ".") != 0) {
    precision_ = take_size(text);
    if (!precision_) {
      return false;
    }
  }
  type_ = take_one_of(text, "sfeg%dxXbo");
  const bool numeric = sign_ != 0 || zeros_ || thousands_;
  if (type_ == 's') {
    return text.empty() && !numeric;
  }
  kind_ = numeric || type_ != 0 || precision_ ? Kind::kNumber : Kind::kPlain;
  const bool whole = is_one_of(type_, kWholeTypes);
  return text.empty() && !(whole && (precision_ || (thousands_ && type_ != 'd')));
}

void Format::append(std::string& out, Value value) const {
  const std::size_t start = out.size();
  if (kind_ == Kind::kJson) {
    JsonWriter(out).value(value);
  } else if (kind_ == Kind::kNumber) {
    append_number(out, to_number(value));
    pad(out, start, '>');
  } else if (kind_ == Kind::kTime) {
    if (const Value time = to_time(value, {}, 0); time.is_null()) {
      out += "null";
    } else {
      append_time_as(out, time.as_time(), time_pattern_, {});
    }
  } else {
    append_text(out, value);
    if (precision_ && !value.is_null()) {
      out.resize(start + take_characters(std::string_view(out).substr(start), *precision_).size());
    }
    pad(out, start, value.is_number() ? '>' : '<');
  }
}

void Format::append_number(std::string& out, Value number) const {
  if (type_ == '%') {
    number = multiply(number, Value::integer(100));
  } else if (is_one_of(type_, kWholeTypes) && number.is(Type::kDouble)) {
    number = to_integer(Value::real(std::round(number.as_double())));
  }
  if (number.is_null()) {
    out += "null";
    return;
  }
  const std::size_t start = out.size();
  if (sign_ != 0 && !std::signbit(number.number())) {
    out += sign_;
  }
  append_digits(out, number);
  const std::size_t first_digit = start + (is_one_of(out[start], "+- ") ? 1 : 0);
  if (thousands_) {
    group_thousands(out, first_digit);
  }
  out += type_ == '%' ? "%" : "";
  const std::size_t length = out.size() - start;
  if (const auto width = static_cast<std::size_t>(width_); zeros_ && length < width) {
    out.insert(first_digit, width - length, '0');
  }
}

void Format::append_digits(std::string& out, Value number) const {
  if (type_ == 0 && !precision_) {
    append_text(out, number);
    return;
  }
  std::array<char, 320 + kWidestField> room{};  // The largest double has 309 digits.
  const char* end =
      is_one_of(type_, kWholeTypes)
          ? std::to_chars(room.begin(), room.end(), number.as_int(), base_of(type_)).ptr
          : std::to_chars(room.begin(), room.end(), number.number(), notation_of(type_),
                          precision_.value_or(6))
                .ptr;
  for (const char c : std::string_view(room.data(), end)) {
    out += type_ == 'X' && c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c;
  }
}

void Format::pad(std::string& out, std::size_t start, char align) const {
  if (width_ == 0) {
    return;
  }
  align = align_ != 0 ? align_ : align;
  const std::int64_t missing = width_ - count_characters(std::string_view(out).substr(start));
  for (std::int64_t i = 0; i < missing; ++i) {
    const bool before = align == '>' || (align == '^' && i < missing / 2);
    out.insert(before ? start : out.size(), fill_);
  }
}

}  // namespace weir::expr
