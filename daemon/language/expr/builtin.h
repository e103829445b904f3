// Built-in functions are rows of tables, one table a family. A row declares its parameters, and
// its body gets arguments that already have those types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/time_zone.h"
#include "base/value.h"
#include "expr/limits.h"

namespace weir::expr {

class Pattern;

struct Call {
  std::span<const Value> arguments;  // In the arena, so the result may borrow from them.
  Arena& arena;
  Time arrival = 0;
  TimeZone zone;                     // The `z` argument, or UTC.
  const Pattern* pattern = nullptr;  // The `r` argument.

  std::size_t size() const { return arguments.size(); }
  Value operator[](std::size_t i) const { return arguments[i]; }
  double number(std::size_t i) const { return arguments[i].number(); }
  std::int64_t integer(std::size_t i) const { return arguments[i].as_int(); }
  std::string_view text(std::size_t i) const { return arguments[i].as_text(); }
  Time time(std::size_t i) const { return arguments[i].as_time(); }
  std::span<const Value> list(std::size_t i) const { return arguments[i].as_list(); }

  std::int64_t integer_or(std::size_t i, std::int64_t omitted) const {
    return i < size() ? integer(i) : omitted;
  }
  std::string_view text_or(std::size_t i, std::string_view omitted) const {
    return i < size() ? text(i) : omitted;
  }
};

struct Builtin {
  std::string_view name;
  // A letter each. Those after a `|` may be left out, and a final `*` repeats the one before it;
  // so does a final `2`, which also asks for an even number.
  // The call gives null, without running `body`, if an argument cannot be converted:
  //   n number   i integer   s text   t time   l list   m map   v any but null   a any
  //   z time zone, always last; a constant one is looked up when compiling
  // These are text that must be constant, and is checked when compiling:
  //   r regular expression   u calendar unit   p time pattern   f format
  std::string_view parameters;
  Value (*body)(const Call& call);
};

std::span<const Builtin> operator_functions();  // By the operator's name; `[]` is indexing.
std::span<const Builtin> general_functions();
std::span<const Builtin> math_functions();
std::span<const Builtin> text_functions();
std::span<const Builtin> regex_functions();
std::span<const Builtin> time_functions();
std::span<const Builtin> list_functions();
std::span<const Builtin> bit_functions();
std::span<const Builtin> encoding_functions();

// The conversions of `i`, `s` and `t`, which give null for what does not convert.
Value to_integer(Value value);
Value to_text_value(Value value, Arena& arena);
Value to_time(Value value, const TimeZone& zone, Time near);

// An empty string to build a result in. It is the thread's only one, and keeps its capacity.
std::string& scratch_text();
// A copy in the arena, or a refusal if it is too long.
Value bounded_text(std::string_view text, Arena& arena);
// The text of each part that is not null, with `separator` between.
Value join_texts(std::span<const Value> parts, std::string_view separator, Arena& arena);

}  // namespace weir::expr
