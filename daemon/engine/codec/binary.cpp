#include "codec/binary.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include "base/text.h"
#include "base/value_text.h"

namespace weir::codec {

Value unsigned_value(std::uint64_t number) {
  return std::in_range<std::int64_t>(number) ? Value::integer(static_cast<std::int64_t>(number))
                                             : Value::real(static_cast<double>(number));
}

Value float_value(float number) {
  if (std::trunc(number) == number) {  // A count: 2147483648 is not to become 2147483600.
    return Value::real(number);
  }
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), number, std::chars_format::scientific).ptr;
  double widened = 0;
  std::from_chars(text.data(), end, widened);
  return Value::real(widened);
}

Value base64_value(std::string_view bytes, Arena& arena) {
  return Value::text(arena.copy(absl::Base64Escape(std::string(bytes))));
}

std::string_view BinaryInput::bytes(std::uint64_t count) {
  if (count > rest_.size()) {
    fail("it ends too soon");
    return {};
  }
  const std::string_view taken = rest_.substr(0, static_cast<std::size_t>(count));
  rest_.remove_prefix(taken.size());
  return taken;
}

std::uint64_t BinaryInput::number(std::size_t width) {
  std::uint64_t value = 0;
  for (const char byte : bytes(width)) {
    value = (value << 8U) | static_cast<std::uint8_t>(byte);
  }
  return value;
}

bool BinaryInput::skip(std::uint8_t byte) {
  const bool found = rest_.starts_with(static_cast<char>(byte));
  rest_.remove_prefix(found ? 1 : 0);
  return found;
}

Value BinaryInput::text(std::string_view bytes) {
  if (!is_utf8(bytes)) {
    fail("a string is not UTF-8");
  }
  return Value::text(bytes);
}

std::string_view BinaryInput::name(Value key, Arena& arena) {
  if (key.is(Type::kList) || key.is(Type::kMap)) {
    fail("a key is a list or a map");
    return {};
  }
  return key.is(Type::kText) ? key.as_text() : arena.copy(to_text(key));
}

bool BinaryInput::may_nest(std::size_t depth) {
  if (depth >= max_depth_ && ok()) {
    failure_ = {Drop::kTooDeep, fmt::format("it is nested deeper than {} levels", max_depth_)};
    rest_ = {};
  }
  return ok();
}

void BinaryInput::fail(std::string_view cause) {
  if (ok()) {
    failure_ = {Drop::kUnreadable, fmt::format("invalid {}: {}", format_, cause)};
  }
  rest_ = {};
}

Read BinaryInput::finish(Value document) {
  if (!rest_.empty()) {
    fail("more follows the first value");
  }
  return failure_ ? Read(*failure_) : document;
}

}  // namespace weir::codec
