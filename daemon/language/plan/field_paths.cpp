#include "plan/field_paths.h"

#include <algorithm>
#include <utility>

namespace weir::plan {

void append_paths_read(const expr::Node& node, std::vector<FieldPath>& paths) {
  FieldPath path;
  const expr::Node* root = &node;
  for (; root->kind == expr::Node::Kind::kMember; root = &root->operands.front()) {
    path.push_back(root->name);
  }
  if (root->kind == expr::Node::Kind::kField) {
    path.push_back(root->name);
    std::ranges::reverse(path);
    // `a.b` may also be a field of that very name.
    for (; path.size() > 1; path.erase(path.begin() + 1)) {
      paths.push_back(path);
      path[0] += "." + path[1];
    }
    paths.push_back(std::move(path));
    return;
  }
  for (const expr::Node& operand : root->operands) {
    append_paths_read(operand, paths);
  }
  // In `first(data).image`, the members are those of whatever the call gives.
  if (!path.empty()) {
    path.emplace_back();
    std::ranges::reverse(path);
    paths.push_back(std::move(path));
  }
}

void insert_paths_below_data(std::span<const FieldPath> reads, FieldPaths& below) {
  for (const FieldPath& path : reads) {
    for (auto name = path.begin() + 1; name != path.end(); ++name) {
      if (name == path.begin() + 1 || name[-1] == "data") {
        below.emplace(name, path.end());
      }
    }
  }
}

}  // namespace weir::plan
