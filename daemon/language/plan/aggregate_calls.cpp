#include "plan/aggregate_calls.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "expr/during.h"
#include "expr/name_errors.h"
#include "window/builtin.h"

namespace weir::plan {

window::Function AggregateCalls::find(const expr::Node& call) const {
  if (call.kind != expr::Node::Kind::kCall || input_.registry.functions.contains(call.name)) {
    return nullptr;
  }
  for (const auto* known : {&input_.registry.aggregates, &window::builtin_aggregates()}) {
    if (const auto found = known->find(call.name); found != known->end()) {
      return found->second;
    }
  }
  return nullptr;
}

AggregateCalls::Outcome AggregateCalls::extract(expr::Node& node) {
  using Kind = expr::Node::Kind;
  const bool filtered = node.kind == Kind::kFilter;
  const expr::Node& call = filtered ? node.operands[0] : node;
  if (find(call)) {
    std::string text = expr::to_text(node);
    if (Outcome error = add_call(text, call, filtered ? &node.operands[1] : nullptr)) {
      return error;
    }
    node = {.kind = Kind::kField, .name = std::move(text), .offset = node.offset};
    return std::nullopt;
  }
  if (node.kind == Kind::kField) {
    return read_field(node);
  }
  // Let the compiler name a misspelt aggregate, instead of blaming the field inside it.
  if (call.kind == Kind::kCall && !input_.registry.functions.contains(call.name) &&
      !expr::is_during(call, input_.registry) &&
      !std::ranges::binary_search(expr::function_names(), call.name)) {
    return expr::unknown_function(call, input_);
  }
  if (filtered) {
    return std::nullopt;
  }
  for (expr::Node& operand : node.operands) {
    if (Outcome error = extract(operand)) {
      return error;
    }
  }
  return std::nullopt;
}

AggregateCalls::Outcome AggregateCalls::read_field(const expr::Node& field) {
  if (scratch_.find(field.name)) {
    return std::nullopt;
  }
  const std::string name = printable(field.name);
  if (!std::ranges::all_of(spec_.windows, [](const WindowSpec& window) {
        return std::holds_alternative<PerRecordWindow>(window.shape);
      })) {
    return expr::SyntaxError{field.offset, "`" + name + "` has no one value for a whole window",
                             "put it inside an aggregate, such as `last(" + name +
                                 ")`; to use another field of this step, add a `set` after it"};
  }
  Layout& layout = *input_.stream.layout;
  const std::optional<Slot> from = layout.read(field.name);
  if (!from) {
    return expr::unknown_field(field, field.name, layout);
  }
  program_.passed.push_back({*from, scratch_.write(field.name, layout.meaning(field.name))});
  return std::nullopt;
}

AggregateCalls::Outcome AggregateCalls::add_call(const std::string& text, expr::Node call,
                                                 const expr::Node* filter) {
  if (std::ranges::count(program_.calls, text, &AggregateProgram::Call::text) > 0) {
    return std::nullopt;
  }
  if (call.name == "count" && call.operands.empty()) {
    call.operands.push_back({.value = KeptValue(Value::boolean(true))});
  }
  const auto function = bind(call);
  if (!function) {
    return function.error();
  }
  const auto column = column_for(*function, text, call, filter);
  if (!column) {
    return column.error();
  }
  const Fingerprint meaning = program_.columns[*column].piece.fingerprint.with(text);
  program_.calls.push_back({text, scratch_.write(text, meaning)});
  outputs_.push_back({*column, *function});
  return std::nullopt;
}

Result<window::Function, expr::SyntaxError> AggregateCalls::bind(const expr::Node& call) const {
  const window::Function function = find(call);
  const AggregateProperties properties = function->properties();
  const std::size_t least = properties.arguments + properties.least_constants;
  const std::size_t most = properties.arguments + properties.most_constants;
  if (call.operands.size() < least || call.operands.size() > most) {
    const bool scalar = call.operands.size() > 1 && (call.name == "min" || call.name == "max");
    return scalar ? expr::unknown_function(call, input_)
                  : expr::wrong_argument_count(call, {call.name == "count" ? 0 : least, most});
  }
  if (properties.holds && !spec_.hold) {
    return expr::SyntaxError{
        call.offset, "`" + call.name + "` needs to know for how long a value holds",
        "add 'hold' to this step: the longest that the sensor is silent, such as 15m, or forever"};
  }

  std::vector<expr::Expression> compiled;
  std::vector<Value> constants;
  for (const expr::Node& operand : std::span(call.operands).subspan(properties.arguments)) {
    const auto constant =
        expr::compile(operand, {input_.stream, input_.registry, nullptr, input_.aggregates});
    if (!constant) {
      return constant.error();
    }
    if (!constant->as_constant()) {
      return expr::SyntaxError{operand.offset, "this must be the same for every record",
                               "write a number"};
    }
    constants.push_back(*compiled.emplace_back(*constant).as_constant());
  }
  const AggregateFunction::Bound bound = function->bind(constants, spec_.hold.value_or(kNever));
  if (!bound) {
    const expr::Node& blamed = constants.empty() ? call : call.operands[properties.arguments];
    return expr::SyntaxError{blamed.offset, bound.error().message, ""};
  }
  return *bound ? *bound : function;
}

Result<std::size_t, expr::SyntaxError> AggregateCalls::column_for(const window::Function& function,
                                                                  const std::string& text,
                                                                  const expr::Node& call,
                                                                  const expr::Node* filter) {
  const AggregateProperties properties = function->properties();
  const std::span arguments = std::span(call.operands).first(properties.arguments);
  // This keeps a plugin's state apart from a built-in's of the same name.
  const bool built_in = !input_.registry.aggregates.contains(call.name);
  const std::string state =
      (built_in ? "" : "plugin ") + (properties.state.empty() ? call.name : properties.state);
  std::string signature = state + " " + std::to_string(properties.state_version);
  for (const expr::Node& argument : arguments) {
    signature += ", " + expr::to_text(argument);
  }
  signature += filter != nullptr ? " where " + expr::to_text(*filter) : "";
  if (const auto same = std::ranges::find(signatures_, signature); same != signatures_.end()) {
    const auto index = static_cast<std::size_t>(same - signatures_.begin());
    program_.columns[index].piece.label += ", " + text;
    return index;
  }

  AggregateProgram::Column column{
      .piece = {Fingerprint().with(state).with(properties.state_version), text}};
  Fingerprint& meaning = column.piece.fingerprint;
  for (const expr::Node& argument : arguments) {
    const auto compiled = expr::compile(argument, input_);
    if (!compiled) {
      return compiled.error();
    }
    meaning = meaning.with(column.arguments.emplace_back(*compiled).meaning());
  }
  if (filter != nullptr) {
    const auto compiled = expr::compile_condition(*filter, input_);
    if (!compiled) {
      return compiled.error();
    }
    meaning = meaning.with("filter").with(column.filter.emplace(*compiled).meaning());
  }
  program_.columns.push_back(std::move(column));
  functions_.push_back(function);
  signatures_.push_back(std::move(signature));
  return functions_.size() - 1;
}

}  // namespace weir::plan
