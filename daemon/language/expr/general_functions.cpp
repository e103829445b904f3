// Choosing between values, and converting them.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/json_writer.h"
#include "base/text.h"
#include "base/value_text.h"
#include "expr/builtin.h"
#include "expr/operators.h"

namespace weir::expr {
namespace {

constexpr auto kTypeNames = std::to_array<std::string_view>(
    {"null", "bool", "int", "double", "text", "time", "list", "map"});

Value first_known(const Call& call) {
  const auto found = std::ranges::find_if_not(call.arguments, &Value::is_null);
  return found == call.arguments.end() ? Value() : *found;
}

Value null_if_equal(const Call& call) {
  const bool found = std::ranges::any_of(call.arguments.subspan(1), [&](Value candidate) {
    return equal(call[0], candidate) == Truth::kTrue;
  });
  return found ? Value() : call[0];
}

Value choose(const Call& call) {
  if (truth_of(call[0]) == Truth::kTrue) {
    return call[1];
  }
  return call.size() > 2 ? call[2] : Value();
}

template <bool Greatest>
Value extreme(const Call& call) {
  Value best = call[0];
  for (const Value value : call.arguments) {
    const std::partial_ordering ordering = order(value, best);
    if (ordering == std::partial_ordering::unordered) {
      return {};
    }
    if (Greatest ? std::is_gt(ordering) : std::is_lt(ordering)) {
      best = value;
    }
  }
  const Value number = to_number(best);
  return number.is_null() ? best : number;
}

Value as_bool(const Call& call) {
  if (call[0].is(Type::kBool)) {
    return call[0];
  }
  if (const Value number = to_number(call[0]); number.is_number()) {
    const bool one = number.number() == 1;
    return one || number.number() == 0 ? Value::boolean(one) : Value();
  }
  const auto spells = [&](std::string_view word) {
    return call[0].is(Type::kText) && equal_ignoring_case(trim(call.text(0)), word);
  };
  if (spells("on") || spells("true") || spells("yes")) {
    return Value::boolean(true);
  }
  return spells("off") || spells("false") || spells("no") ? Value::boolean(false) : Value();
}

Value as_number(const Call& call) {
  if (call[0].is(Type::kBool)) {
    return Value::integer(call[0].as_bool() ? 1 : 0);
  }
  return call[0].is(Type::kTime) ? seconds_of(call.time(0)) : to_number(call[0]);
}

Value as_int(const Call& call) {
  const Value number = as_number(call);
  return number.is(Type::kDouble) ? to_integer(Value::real(std::trunc(number.as_double())))
                                  : number;
}

Value as_double(const Call& call) {
  const Value number = as_number(call);
  return number.is_null() ? number : Value::real(number.number());
}

Value as_json(const Call& call) {
  std::string& out = scratch_text();
  JsonWriter(out).value(call[0]);
  return bounded_text(out, call.arena);
}

Value type_name(const Call& call) {
  return Value::text(kTypeNames[static_cast<std::size_t>(call[0].type())]);
}

constexpr auto kGeneralFunctions = std::to_array<Builtin>({
    {"coalesce", "a*", first_known},
    {"ifnull", "aa", first_known},
    {"nullif", "aa*", null_if_equal},
    {"if", "aa|a", choose},
    {"greatest", "v*", extreme<true>},
    {"least", "v*", extreme<false>},
    {"bool", "v", as_bool},
    {"number", "v", as_number},
    {"int", "v", as_int},
    {"double", "v", as_double},
    {"text", "s", [](const Call& c) { return c[0]; }},
    {"to_json", "a", as_json},
    {"type_of", "a", type_name},
});

}  // namespace

std::span<const Builtin> general_functions() { return kGeneralFunctions; }

}  // namespace weir::expr
