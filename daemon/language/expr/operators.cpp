#include "expr/operators.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "base/time_text.h"
#include "base/value_text.h"

namespace weir::expr {
namespace {

constexpr double kIntegerLimit = 0x1p63;

bool are(Type type, Value left, Value right) { return left.is(type) && right.is(type); }

// Exact, although not every integer is a double.
std::partial_ordering order_mixed(std::int64_t left, double right) {
  if (static_cast<double>(left) != right) {
    return static_cast<double>(left) <=> right;
  }
  if (right >= kIntegerLimit) {
    return std::partial_ordering::less;
  }
  return left <=> static_cast<std::int64_t>(right);
}

std::partial_ordering order_numbers(Value left, Value right) {
  if (left.is(Type::kInt)) {
    return right.is(Type::kInt) ? left.as_int() <=> right.as_int()
                                : order_mixed(left.as_int(), right.as_double());
  }
  return right.is(Type::kInt) ? 0 <=> order_mixed(right.as_int(), left.as_double())
                              : left.as_double() <=> right.as_double();
}

// Beside a time, text that spells a date is a time. A number stays a number of seconds.
std::optional<Time> date_of(Value value) {
  if (value.is(Type::kTime)) {
    return value.as_time();
  }
  if (!value.is(Type::kText) || !to_number(value).is_null()) {
    return std::nullopt;
  }
  const std::optional<TimeReading> reading = read_time(value);
  return reading ? std::optional(reading->time) : std::nullopt;
}

Value later_by(Time time, Value seconds) {
  const std::optional<Duration> duration = duration_of(seconds);
  return duration ? time_value(time + *duration) : Value();
}

Truth equal_lists(std::span<const Value> left, std::span<const Value> right) {
  return truth(std::ranges::equal(left, right, [](Value a, Value b) { return !distinct(a, b); }));
}

using SortedMembers = absl::InlinedVector<const Member*, 16>;

// By name. As for `Value::member`, the last of one name counts; and a null is as good as none.
SortedMembers known_members(Value map) {
  SortedMembers members;
  for (const Member& member : map.as_map()) {
    members.push_back(&member);
  }
  std::ranges::sort(members, [](const Member* left, const Member* right) {
    return std::tie(left->name, right) < std::tie(right->name, left);
  });
  members.erase(std::ranges::unique(members, {}, &Member::name).begin(), members.end());
  const auto is_null = [](const Member* member) { return member->value.is_null(); };
  members.erase(std::ranges::remove_if(members, is_null).begin(), members.end());
  return members;
}

Truth equal_maps(Value left, Value right) {
  return truth(std::ranges::equal(known_members(left), known_members(right),
                                  [](const Member* a, const Member* b) {
                                    return a->name == b->name && !distinct(a->value, b->value);
                                  }));
}

// `exact` is one of the compiler's checked operations, and `rounded` its like for doubles.
template <typename Exact, typename Rounded>
Value calculate(Value left, Value right, Exact exact, Rounded rounded) {
  left = to_number(left);
  right = to_number(right);
  if (left.is_null() || right.is_null()) {
    return {};
  }
  std::int64_t result = 0;
  if (are(Type::kInt, left, right) && !exact(left.as_int(), right.as_int(), &result)) {
    return Value::integer(result);
  }
  return Value::real(rounded(left.number(), right.number()));
}

}  // namespace

Truth equal(Value left, Value right) {
  if (are(Type::kText, left, right)) {
    return truth(left.as_text() == right.as_text());
  }
  if (are(Type::kList, left, right)) {
    return equal_lists(left.as_list(), right.as_list());
  }
  if (are(Type::kMap, left, right)) {
    return equal_maps(left, right);
  }
  const std::partial_ordering ordering = order(left, right);
  return ordering == std::partial_ordering::unordered ? Truth::kUnknown
                                                      : truth(std::is_eq(ordering));
}

bool distinct(Value left, Value right) {
  return !are(Type::kNull, left, right) && equal(left, right) != Truth::kTrue;
}

std::partial_ordering order(Value left, Value right) {
  const Value left_number = to_number(left);
  const Value right_number = to_number(right);
  if (left_number.is_number() && right_number.is_number()) {
    return order_numbers(left_number, right_number);
  }
  if (left_number.is_number() || right_number.is_number()) {
    return std::partial_ordering::unordered;
  }
  if (are(Type::kText, left, right)) {
    return left.as_text() <=> right.as_text();
  }
  if (are(Type::kBool, left, right)) {
    return static_cast<int>(left.as_bool()) <=> static_cast<int>(right.as_bool());
  }
  const std::optional<Time> left_time = date_of(left);
  const std::optional<Time> right_time = date_of(right);
  return left_time && right_time ? *left_time <=> *right_time : std::partial_ordering::unordered;
}

Value add(Value left, Value right) {
  if (left.is(Type::kTime)) {
    return later_by(left.as_time(), right);
  }
  if (right.is(Type::kTime)) {
    return later_by(right.as_time(), left);
  }
  return calculate(
      left, right, [](auto a, auto b, auto* out) { return __builtin_add_overflow(a, b, out); },
      [](double a, double b) { return a + b; });
}

Value subtract(Value left, Value right) {
  if (left.is(Type::kTime) || right.is(Type::kTime)) {
    const std::optional<Time> end = date_of(left);
    const std::optional<Time> start = date_of(right);
    if (!end) {
      return {};
    }
    return start ? seconds_of(*end - *start) : later_by(*end, negate(right));
  }
  return calculate(
      left, right, [](auto a, auto b, auto* out) { return __builtin_sub_overflow(a, b, out); },
      [](double a, double b) { return a - b; });
}

Value multiply(Value left, Value right) {
  return calculate(
      left, right, [](auto a, auto b, auto* out) { return __builtin_mul_overflow(a, b, out); },
      [](double a, double b) { return a * b; });
}

Value divide(Value left, Value right) {
  left = to_number(left);
  right = to_number(right);
  if (left.is_null() || right.is_null() || right.number() == 0) {
    return {};
  }
  return Value::real(left.number() / right.number());
}

Value modulo(Value left, Value right) {
  left = to_number(left);
  right = to_number(right);
  if (left.is_null() || right.is_null() || right.number() == 0) {
    return {};
  }
  if (are(Type::kInt, left, right)) {
    // The least integer divided by -1 would trap.
    return Value::integer(right.as_int() == -1 ? 0 : left.as_int() % right.as_int());
  }
  return Value::real(std::fmod(left.number(), right.number()));
}

Value negate(Value value) { return multiply(value, Value::integer(-1)); }

Value narrowed(double number) {
  const bool whole =
      number >= -kIntegerLimit && number < kIntegerLimit && std::trunc(number) == number;
  return whole ? Value::integer(static_cast<std::int64_t>(number)) : Value::real(number);
}

Value time_value(Time time) {
  return time >= kFirstTime && time <= kLastTime ? Value::time(time) : Value();
}

Value seconds_of(Duration duration) {
  return duration % kSecond == 0 ? Value::integer(duration / kSecond)
                                 : Value::real(to_seconds(duration));
}

std::optional<Duration> duration_of(Value seconds) {
  seconds = to_number(seconds);
  if (seconds.is_null() || std::abs(seconds.number()) > to_seconds(kLastTime - kFirstTime)) {
    return std::nullopt;
  }
  return seconds.is(Type::kInt) ? seconds.as_int() * kSecond
                                : std::llround(seconds.as_double() * kSecond);
}

}  // namespace weir::expr
