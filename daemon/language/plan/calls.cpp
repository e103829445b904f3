#include "plan/calls.h"

#include "expr/calls.h"
#include "expr/syntax.h"

namespace weir::plan {

std::string call_of_model(std::string_view name) { return "model " + std::string(name); }

void insert_calls(const expr::Node& tree, Calls& calls) {
  if (tree.kind == expr::Node::Kind::kCall) {
    const Value first = tree.operands.empty() ? Value() : tree.operands.front().value.get();
    const bool is_model = tree.name == expr::kPredict && first.is(Type::kText);
    calls.insert(is_model ? call_of_model(first.as_text()) : tree.name);
  }
  for (const expr::Node& operand : tree.operands) {
    insert_calls(operand, calls);
  }
}

}  // namespace weir::plan
