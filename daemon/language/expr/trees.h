// Making and taking apart syntax trees.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/syntax.h"

namespace weir::expr {

Node field_node(std::string name, std::size_t offset);
Node literal_node(Value value, std::size_t offset);
// These are placed where their first operand is.
Node make_node(Node::Kind kind, std::string name, std::vector<Node> operands);
Node operator_node(std::string name, std::vector<Node> operands);

bool is_field(const Node& node, std::string_view name);
bool is_call(const Node& node, std::string_view name);
// `a.b.c`, if the node is no more than a field and members of it.
std::optional<std::string> path_of(const Node& node);

// The conditions that `and` joins, and the way back.
std::vector<Node> conjuncts(const std::optional<Node>& condition);
std::optional<Node> conjunction(std::vector<Node> conditions);

// Offers `node` to `visit`, and unless that returns true, each of its operands likewise.
template <typename Tree, typename Visit>
void walk(Tree& node, const Visit& visit) {
  if (!visit(node)) {
    for (auto& operand : node.operands) {
      walk(operand, visit);
    }
  }
}

}  // namespace weir::expr
