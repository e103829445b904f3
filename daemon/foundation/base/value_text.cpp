#include "base/value_text.h"

#include "base/digits.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/time_text.h"

namespace weir {

Value parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  if (const auto integer = parse_digits<std::int64_t>(text)) {
    return Value::integer(*integer);
  }
  if (const auto real = parse_digits<double>(text)) {
    return Value::real(*real);
  }
  return {};
}

void append_text(std::string& out, Value value) {
  if (value.is(Type::kText)) {
    out += value.as_text();
  } else if (value.is(Type::kTime)) {
    append_time(out, value.as_time());
  } else {
    JsonWriter(out).value(value);
  }
}

std::string to_text(Value value) {
  std::string text;
  append_text(text, value);
  return text;
}

}  // namespace weir
