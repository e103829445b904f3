#include "base/filter_index.h"

#include <algorithm>
#include <utility>

#include "base/topic.h"

namespace weir {

FilterIndex::Node& FilterIndex::node_of(std::string_view filter) {
  std::size_t place = 0;
  for (const std::string_view level : topic_levels(filter)) {
    place = nodes_[place].children.try_emplace(std::string(level), nodes_.size()).first->second;
    nodes_.resize(std::max(nodes_.size(), place + 1));
  }
  return nodes_[place];
}

std::vector<std::size_t> FilterIndex::overlapping(std::string_view filter) const {
  const std::vector<std::string_view> levels = topic_levels(filter);
  std::set<std::size_t> found;
  // The nodes still to visit, each with the index of the filter's level that its children must
  // match.
  std::vector<std::pair<std::size_t, std::size_t>> pending = {{0, 0}};
  while (!pending.empty()) {
    const auto [place, depth] = pending.back();
    pending.pop_back();
    const Node& node = nodes_[place];
    const auto follow = [&](std::string_view level, std::size_t next) {
      if (const auto child = node.children.find(level); child != node.children.end()) {
        pending.emplace_back(child->second, next);
      }
    };
    const std::string_view level = depth < levels.size() ? levels[depth] : "#";
    if (level == "#") {
      found.insert(node.ids.begin(), node.ids.end());
    }
    if (depth < levels.size() && (level == "#" || level == "+")) {
      const std::size_t next = depth + (level == "+" ? 1 : 0);
      for (const auto& [name, child] : node.children) {
        pending.emplace_back(child, name == "#" ? levels.size() : next);
      }
      continue;
    }
    follow("#", levels.size());
    if (depth < levels.size()) {
      follow("+", depth + 1);
      follow(level, depth + 1);
    }
  }
  return {found.begin(), found.end()};
}

}  // namespace weir
