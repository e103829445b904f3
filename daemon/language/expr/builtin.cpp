#include "expr/builtin.h"

#include <utility>

#include "base/time_text.h"
#include "base/value_text.h"
#include "expr/operators.h"

namespace weir::expr {

Value to_integer(Value value) {
  value = to_number(value);
  if (value.is(Type::kDouble)) {
    value = narrowed(value.as_double());
  }
  return value.is(Type::kInt) ? value : Value();
}

Value to_text_value(Value value, Arena& arena) {
  if (value.is(Type::kText) || value.is_null()) {
    return value;
  }
  std::string& text = scratch_text();
  append_text(text, value);
  return bounded_text(text, arena);
}

Value to_time(Value value, const TimeZone& zone, Time near) {
  const std::optional<TimeReading> reading = read_time(value, {TimeUnit::kAuto, zone, near});
  return reading ? Value::time(reading->time) : Value();
}

std::string& scratch_text() {
  static thread_local std::string text;
  text.clear();
  return text;
}

Value bounded_text(std::string_view text, Arena& arena) {
  return text.size() <= kLongestText ? Value::text(arena.copy(text)) : refuse_long_text();
}

Value join_texts(std::span<const Value> parts, std::string_view separator, Arena& arena) {
  std::string& out = scratch_text();
  std::string_view before;
  for (const Value part : parts) {
    if (!part.is_null() && out.size() <= kLongestText) {
      out += std::exchange(before, separator);
      append_text(out, part);
    }
  }
  return bounded_text(out, arena);
}

}  // namespace weir::expr
