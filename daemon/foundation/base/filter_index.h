// Finds, among many MQTT filters, the few that could share a topic with another, without looking at
// them all. It is a tree with one level of a filter at each node.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

class FilterIndex {
 public:
  void insert(std::string_view filter, std::size_t id) { node_of(filter).ids.insert(id); }
  void erase(std::string_view filter, std::size_t id) { node_of(filter).ids.erase(id); }

  // The ids, rising and each once, of the filters that match some topic which `filter` matches too.
  // A leading `$` counts as any other character here.
  std::vector<std::size_t> overlapping(std::string_view filter) const;

 private:
  struct Node {
    std::map<std::string, std::size_t, std::less<>> children;  // Places in `nodes_`.
    std::set<std::size_t> ids;
  };

  Node& node_of(std::string_view filter);

  std::vector<Node> nodes_{1};
};

}  // namespace weir
