// The operators that evaluate all their operands, and so are simply functions.
#include <algorithm>
#include <array>
#include <optional>

#include "expr/builtin.h"
#include "expr/operators.h"
#include "expr/text_search.h"

namespace weir::expr {
namespace {

Value is_in(const Call& call) {
  Truth found = Truth::kFalse;
  for (std::size_t i = 1; i < call.size() && found != Truth::kTrue; ++i) {
    found = either(found, equal(call[0], call[i]));
  }
  return value_of(found);
}

template <LetterCase Case>
Value is_like(const Call& call) {
  const std::optional<bool> matches =
      matches_like(call.text(0), call.text(1), call.text_or(2, ""), Case, call.arena);
  return matches ? Value::boolean(*matches)
                 : refuse("`like` would read its text more than 16 times over");
}

Value listed(const Call& call) {
  return bounded_nesting(Value::list(call.arguments), call.arguments);
}

Value item_at(const Call& call) {
  if (call[0].is(Type::kMap)) {
    const Value name = to_text_value(call[1], call.arena);
    return name.is_null() ? name : call[0].member(name.as_text());
  }
  const Value index = to_integer(call[1]);
  if (!call[0].is(Type::kList) || index.is_null()) {
    return {};
  }
  const std::int64_t size = std::ssize(call.list(0));
  const std::int64_t at = index.as_int() + (index.as_int() < 0 ? size : 0);
  return at >= 0 && at < size ? call.list(0)[static_cast<std::size_t>(at)] : Value();
}

constexpr auto kOperatorFunctions = std::to_array<Builtin>({
    {"%", "nn", [](const Call& c) { return modulo(c[0], c[1]); }},
    {"||", "ss", [](const Call& c) { return join_texts(c.arguments, "", c.arena); }},
    {"is true", "a", [](const Call& c) { return Value::boolean(truth_of(c[0]) == Truth::kTrue); }},
    {"is false", "a",
     [](const Call& c) { return Value::boolean(truth_of(c[0]) == Truth::kFalse); }},
    {"is distinct from", "aa", [](const Call& c) { return Value::boolean(distinct(c[0], c[1])); }},
    {"in", "a*", is_in},
    {"like", "ss|s", is_like<LetterCase::kExact>},
    {"ilike", "ss|s", is_like<LetterCase::kAny>},
    {"list", "|a*", listed},
    {"[]", "vv", item_at},
});

}  // namespace

std::span<const Builtin> operator_functions() { return kOperatorFunctions; }

}  // namespace weir::expr
