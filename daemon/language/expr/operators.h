// What the language's operators make of values. Whatever has no answer is null or unknown.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "base/time.h"
#include "base/value.h"
#include "expr/expression.h"

namespace weir::expr {

constexpr Truth truth(bool holds) { return holds ? Truth::kTrue : Truth::kFalse; }

// Only a boolean is true or false.
inline Truth truth_of(Value value) {
  return value.is(Type::kBool) ? truth(value.as_bool()) : Truth::kUnknown;
}

constexpr Value value_of(Truth known) {
  return known == Truth::kUnknown ? Value() : Value::boolean(known == Truth::kTrue);
}

constexpr Truth opposite(Truth known) {
  return known == Truth::kUnknown ? known : truth(known == Truth::kFalse);
}

constexpr Truth both(Truth left, Truth right) {
  return left == Truth::kTrue || right == Truth::kFalse ? right : left;
}

constexpr Truth either(Truth left, Truth right) {
  return left == Truth::kFalse || right == Truth::kTrue ? right : left;
}

// `=`. Two texts are equal only letter for letter, even if both spell numbers.
Truth equal(Value left, Value right);
// `is distinct from`: null equals null, and values of different types differ.
bool distinct(Value left, Value right);
// `<` and `>`. Two texts that both spell numbers are ordered as numbers.
std::partial_ordering order(Value left, Value right);

// Integers give an integer, or a double where that would overflow.
Value add(Value left, Value right);
Value subtract(Value left, Value right);
Value multiply(Value left, Value right);
Value divide(Value left, Value right);
Value modulo(Value left, Value right);
Value negate(Value value);

// A double with no fraction as an integer, where it fits one; any other as it is.
Value narrowed(double number);
// Null outside the years 1 to 9999.
Value time_value(Time time);
// An integer if it is whole.
Value seconds_of(Duration duration);
// Of a number of seconds, to the nearest microsecond. Small enough to add to any time.
std::optional<Duration> duration_of(Value seconds);

}  // namespace weir::expr
