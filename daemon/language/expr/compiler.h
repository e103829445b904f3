// Syntax trees to expressions that run: fields become slots, and calls are checked.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/registry.h"
#include "base/result.h"
#include "base/stream.h"
#include "expr/expression.h"
#include "expr/memory.h"
#include "expr/syntax.h"

namespace weir::expr {

// The field in which `$index` travels. Only a source fills it, and no output shows it.
inline constexpr std::string_view kIndexField = "$index in a list";

struct Scope {
  // Its layout gains a slot for each field read. Reading one that a closed layout lacks is an
  // error.
  const Stream& stream;
  const Registry& registry;
  // Gains the remembering calls. Null where there is no key to remember by, which makes them
  // errors.
  MemoryPlan* memory = nullptr;
  // Names that are aggregates, so that the error for calling one here can say where it belongs.
  std::span<const std::string_view> aggregates;
};

Result<Expression, SyntaxError> compile(const Node& node, const Scope& scope);

// Like `compile`, but refuses what can never be true, such as `door || window` or `temp + 1`.
Result<Expression, SyntaxError> compile_condition(const Node& node, const Scope& scope);

// Every built-in function, the remembering ones included, in alphabetical order.
std::vector<std::string_view> function_names();

// For a message or a payload: values are inserted as they are.
Result<Template, SyntaxError> compile_text(const TemplateSyntax& syntax, const Scope& scope);

// For a row of CSV: the template's own commas divide the cells, each cell is written by `csv_cell`,
// and null is empty.
Result<Template, SyntaxError> compile_csv_row(const TemplateSyntax& syntax, const Scope& scope);

// For a topic: a value is encoded so that it stays within its level, except that a bare field named
// in `spanning` (a `{name...}` of a source) keeps its slashes. The format "..." asks for the same.
Result<Template, SyntaxError> compile_topic(const TemplateSyntax& syntax, const Scope& scope,
                                            std::span<const std::string> spanning = {});

}  // namespace weir::expr
