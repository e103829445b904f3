#include "expr/trees.h"

#include <utility>

#include "expr/grammar.h"

namespace weir::expr {

Node field_node(std::string name, std::size_t offset) {
  return {.kind = Node::Kind::kField, .name = std::move(name), .offset = offset};
}

Node literal_node(Value value, std::size_t offset) {
  return {.value = KeptValue(value), .offset = offset};
}

Node make_node(Node::Kind kind, std::string name, std::vector<Node> operands) {
  const std::size_t offset = operands.front().offset;
  return {.kind = kind, .name = std::move(name), .operands = std::move(operands), .offset = offset};
}

Node operator_node(std::string name, std::vector<Node> operands) {
  return make_node(Node::Kind::kOperator, std::move(name), std::move(operands));
}

bool is_field(const Node& node, std::string_view name) {
  return node.kind == Node::Kind::kField && node.name == name;
}

bool is_call(const Node& node, std::string_view name) {
  return node.kind == Node::Kind::kCall && node.name == name;
}

std::optional<std::string> path_of(const Node& node) {
  if (node.kind == Node::Kind::kField) {
    return node.name;
  }
  if (node.kind != Node::Kind::kMember) {
    return std::nullopt;
  }
  const std::optional<std::string> whole = path_of(node.operands.front());
  return whole ? std::optional(*whole + "." + node.name) : std::nullopt;
}

std::vector<Node> conjuncts(const std::optional<Node>& condition) {
  std::vector<Node> parts;
  if (condition) {
    walk(*condition, [&](const Node& node) {
      if (!is_operator(node, "and")) {
        parts.push_back(node);
      }
      return !is_operator(node, "and");
    });
  }
  return parts;
}

std::optional<Node> conjunction(std::vector<Node> conditions) {
  std::optional<Node> all;
  for (Node& condition : conditions) {
    all =
        all ? operator_node("and", {std::move(*all), std::move(condition)}) : std::move(condition);
  }
  return all;
}

}  // namespace weir::expr
