#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "expr/builtin.h"
#include "expr/operators.h"

namespace weir::expr {
namespace {

constexpr double kDegreesInRadian = 180 / std::numbers::pi;

// Powers of ten up to this one are exact doubles.
constexpr std::int64_t kMostDigits = 22;

// Rounds to `digits` decimals in the manner of `whole`; to an integer if there are none.
template <typename Whole>
Value round_by(const Call& call, Whole whole) {
  const std::int64_t digits = std::clamp(call.integer_or(1, 0), -kMostDigits, kMostDigits);
  if (call[0].is(Type::kInt) && digits >= 0) {
    return call[0];
  }
  double scale = 1;
  for (std::int64_t i = 0; i < std::abs(digits); ++i) {
    scale *= 10;
  }
  const double number = call.number(0);
  if (digits <= 0) {
    return narrowed(whole(number / scale) * scale);
  }
  // 0.29 * 100 falls just short of 29, yet 0.29 has no third decimal to cut.
  const double scaled = number * scale;
  if (std::abs(scaled) >= 0x1p52 || std::round(scaled) / scale == number) {
    return call[0];
  }
  return Value::real((whole(scaled) / scale) + 0.0);  // Adding zero turns -0 into 0.
}

Value round_nearest(const Call& call) {
  return round_by(call, [](double x) { return std::round(x); });
}

Value round_down(const Call& call) {
  return round_by(call, [](double x) { return std::floor(x); });
}

Value round_up(const Call& call) {
  return round_by(call, [](double x) { return std::ceil(x); });
}

Value round_inward(const Call& call) {
  return round_by(call, [](double x) { return std::trunc(x); });
}

Value sign_of(const Call& call) {
  return Value::integer((call.number(0) > 0 ? 1 : 0) - (call.number(0) < 0 ? 1 : 0));
}

Value raised(const Call& call) {
  const double result = std::pow(call.number(0), call.number(1));
  const bool exact = call[0].is(Type::kInt) && call[1].is(Type::kInt) && std::abs(result) <= 0x1p53;
  return exact ? narrowed(result) : Value::real(result);
}

Value logarithm(const Call& call) {
  if (call.size() == 1) {
    return Value::real(std::log(call.number(0)));
  }
  return divide(Value::real(std::log2(call.number(1))), Value::real(std::log2(call.number(0))));
}

Value whole_quotient(const Call& call) {
  if (call[0].is(Type::kInt) && call[1].is(Type::kInt) && call.integer(1) != 0) {
    return call.integer(1) == -1 ? negate(call[0])
                                 : Value::integer(call.integer(0) / call.integer(1));
  }
  const Value quotient = divide(call[0], call[1]);
  return quotient.is_null() ? quotient : narrowed(std::trunc(quotient.as_double()));
}

Value clamped(const Call& call) {
  if (std::is_gt(order(call[1], call[2]))) {
    return {};
  }
  if (std::is_lt(order(call[0], call[1]))) {
    return call[1];
  }
  return std::is_gt(order(call[0], call[2])) ? call[2] : call[0];
}

Value rescaled(const Call& call) {
  const Value share = divide(subtract(call[0], call[1]), subtract(call[2], call[1]));
  return add(call[3], multiply(share, subtract(call[4], call[3])));
}

constexpr auto kMathFunctions = std::to_array<Builtin>({
    {"abs", "n", [](const Call& c) { return std::signbit(c.number(0)) ? negate(c[0]) : c[0]; }},
    {"sign", "n", sign_of},
    {"round", "n|i", round_nearest},
    {"floor", "n|i", round_down},
    {"ceil", "n|i", round_up},
    {"ceiling", "n|i", round_up},
    {"trunc", "n|i", round_inward},
    {"mod", "nn", [](const Call& c) { return modulo(c[0], c[1]); }},
    {"div", "nn", whole_quotient},
    {"clamp", "nnn", clamped},
    {"scale", "nnnnn", rescaled},
    {"power", "nn", raised},
    {"pow", "nn", raised},
    {"sqrt", "n", [](const Call& c) { return Value::real(std::sqrt(c.number(0))); }},
    {"cbrt", "n", [](const Call& c) { return Value::real(std::cbrt(c.number(0))); }},
    {"hypot", "nn",
     [](const Call& c) { return Value::real(std::hypot(c.number(0), c.number(1))); }},
    {"exp", "n", [](const Call& c) { return Value::real(std::exp(c.number(0))); }},
    {"ln", "n", logarithm},
    {"log", "n|n", logarithm},
    {"log2", "n", [](const Call& c) { return Value::real(std::log2(c.number(0))); }},
    {"log10", "n", [](const Call& c) { return Value::real(std::log10(c.number(0))); }},
    {"pi", "", [](const Call& /*c*/) { return Value::real(std::numbers::pi); }},
    {"degrees", "n", [](const Call& c) { return Value::real(c.number(0) * kDegreesInRadian); }},
    {"radians", "n", [](const Call& c) { return Value::real(c.number(0) / kDegreesInRadian); }},
    {"sin", "n", [](const Call& c) { return Value::real(std::sin(c.number(0))); }},
    {"cos", "n", [](const Call& c) { return Value::real(std::cos(c.number(0))); }},
    {"tan", "n", [](const Call& c) { return Value::real(std::tan(c.number(0))); }},
    {"asin", "n", [](const Call& c) { return Value::real(std::asin(c.number(0))); }},
    {"acos", "n", [](const Call& c) { return Value::real(std::acos(c.number(0))); }},
    {"atan", "n", [](const Call& c) { return Value::real(std::atan(c.number(0))); }},
    {"atan2", "nn",
     [](const Call& c) { return Value::real(std::atan2(c.number(0), c.number(1))); }},
    {"sinh", "n", [](const Call& c) { return Value::real(std::sinh(c.number(0))); }},
    {"cosh", "n", [](const Call& c) { return Value::real(std::cosh(c.number(0))); }},
    {"tanh", "n", [](const Call& c) { return Value::real(std::tanh(c.number(0))); }},
});

}  // namespace

std::span<const Builtin> math_functions() { return kMathFunctions; }

}  // namespace weir::expr
