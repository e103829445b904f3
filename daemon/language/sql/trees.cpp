#include "sql/trees.h"

#include <fmt/format.h>

namespace weir::sql {

expr::SyntaxError unsupported(std::size_t offset, std::string_view name, std::string_view mend) {
  return {offset, fmt::format("{} is not supported", name), std::string(mend)};
}

bool is_bound(const Node& node) {
  return is_field(node, "window_start") || is_field(node, "window_end") ||
         is_field(node, "window_time");
}

bool holds_over(const Node& node) {
  return is_call(node, kOverCall) || std::ranges::any_of(node.operands, holds_over);
}

bool same_tree(const Node& left, const Node& right) {
  return left.kind == right.kind && left.name == right.name &&
         left.value.get() == right.value.get() &&
         std::ranges::equal(left.operands, right.operands, same_tree);
}

std::size_t start_of(const Node& node) {
  return node.operands.empty() ? node.offset
                               : std::min(node.offset, start_of(node.operands.front()));
}

std::string label_of(const Node& node) {
  return node.kind == Node::Kind::kField ? node.name : expr::to_text(node);
}

}  // namespace weir::sql
