#include "expr/name_errors.h"

#include <algorithm>
#include <array>

#include "base/plural.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/value_text.h"
#include "expr/during.h"

namespace weir::expr {
namespace {

struct ForeignFunction {
  std::string_view name;
  std::string_view instead;
};

// What other dialects call things, where spelling alone would not lead to the answer.
constexpr auto kForeignFunctions = std::to_array<ForeignFunction>({
    {"now", "`$arrival` for the gateway's time, or `$time` for the record's"},
    {"lag", "`prev(x)`"},
    {"delta", "`x - prev(x)`"},
    {"isnull", "`x is null`"},
    {"len", "`length(x)`"},
    {"size", "`length(x)`"},
    {"float", "`double(x)`"},
    {"str", "`text(x)`"},
    {"string", "`text(x)`"},
    {"strftime", "`format_time(t, pattern)`"},
    {"date_format", "`format_time(t, pattern)`"},
});

std::string code(std::string_view name) { return "`" + printable(name) + "`"; }

std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates) {
  const std::optional<std::string_view> closest = closest_word(word, candidates);
  return closest ? "did you mean " + code(*closest) + "?" : "";
}

SyntaxError misplaced_aggregate(const Node& call) {
  std::string mend = "compute it in the `fields` of an `aggregate` step, and use that field here";
  if (call.operands.size() > 1 && (call.name == "min" || call.name == "max")) {
    mend = call.name == "min" ? "write `least(a, b)`" : "write `greatest(a, b)`";
  }
  return {call.offset, code(call.name) + " is an aggregate, and cannot be used here", mend};
}

}  // namespace

SyntaxError unknown_field(const Node& field, std::string_view name, const Layout& layout) {
  std::vector<std::string_view> names;
  std::string listed;
  for (const Layout::Field& known : layout.fields()) {
    listed += (names.empty() ? "" : ", ") + code(known.name);
    names.push_back(known.name);
  }
  const std::string mend = did_you_mean(name, names);
  return {field.offset,
          "there is no field " + code(name) + " here; the records have " +
              (names.empty() ? "no fields" : "only " + listed),
          mend.empty() ? did_you_mean(field.name, names) : mend};
}

SyntaxError unknown_property(const Node& property) {
  return {property.offset, "unknown property " + code("$" + property.name),
          "there are `$time`, `$arrival`, `$topic`, `$source`, `$retained` and `$index`"};
}

SyntaxError unknown_function(const Node& call, const Scope& scope) {
  if (std::ranges::find(scope.aggregates, call.name) != scope.aggregates.end() ||
      scope.registry.aggregates.contains(call.name)) {
    return misplaced_aggregate(call);
  }
  SyntaxError error{call.offset, "unknown function " + code(call.name), ""};
  const auto foreign = std::ranges::find(kForeignFunctions, call.name, &ForeignFunction::name);
  if (foreign != kForeignFunctions.end()) {
    error.mend = "write " + std::string(foreign->instead);
    return error;
  }
  std::vector<std::string_view> names(scope.aggregates.begin(), scope.aggregates.end());
  std::ranges::copy(function_names(), std::back_inserter(names));
  names.push_back(kDuring);
  for (const auto& entry : scope.registry.functions) {
    names.push_back(entry.first);
  }
  error.mend = did_you_mean(call.name, names);
  return error;
}

SyntaxError wrong_argument_count(const Node& call, Arity arity) {
  std::string wanted = std::to_string(arity.least);
  if (arity.most == Arity::kAny) {
    wanted += " or more";
  } else if (arity.most != arity.least) {
    wanted += (arity.most == arity.least + 1 ? " or " : " to ") + std::to_string(arity.most);
  }
  return {call.offset,
          code(call.name) + " takes " + wanted + (wanted == "1" ? " argument" : " arguments") +
              ", not " + std::to_string(call.operands.size()),
          ""};
}

SyntaxError unknown_model(const Node& call, const Registry& registry) {
  if (call.operands.empty() || !call.operands.front().value.get().is(Type::kText)) {
    return {call.offset, "the first argument of `predict` must be a model's name in quotes",
            "write `predict('name', x, y)`"};
  }
  const std::string_view name = call.operands.front().value.get().as_text();
  std::vector<std::string_view> names;
  for (const auto& entry : registry.models) {
    names.push_back(entry.first);
  }
  const std::string mend = did_you_mean(name, names);
  return {call.operands.front().offset, "unknown model " + code(name),
          mend.empty() ? "name its file under `models`" : mend};
}

SyntaxError unknown_schedule(const Node& argument, Value name, const Registry& registry) {
  const std::vector<std::string_view> names(registry.schedules.begin(), registry.schedules.end());
  const std::string mend = did_you_mean(to_text(name), names);
  return {argument.offset,
          name.is_null() ? "there are no schedules" : "unknown schedule " + code(to_text(name)),
          mend.empty() ? "define it under `schedules`" : mend};
}

SyntaxError wrong_input_count(const Node& call, std::size_t wanted) {
  return {call.offset,
          "the model " + code(call.operands.front().value.get().as_text()) + " takes " +
              counted(wanted, "input") + ", not " + std::to_string(call.operands.size() - 1),
          ""};
}

}  // namespace weir::expr
