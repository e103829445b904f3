// Finds the fields that a pipeline reads but that never arrive.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/layout.h"
#include "explain/words.h"

namespace weir::explain {

class MissingFields {
 public:
  // A record has arrived by `layout`, with these fields.
  void count(const std::string& pipeline, const Layout& layout, std::span<const Value> slots,
             std::span<const Leaf> fields);

  // One sentence for each missing field.
  std::vector<std::string> findings() const;

 private:
  struct Tally {
    std::uint64_t records = 0;
    std::set<std::string> wanted;
    std::set<std::string> seen;
  };

  std::map<std::string, Tally> pipelines_;
};

}  // namespace weir::explain
