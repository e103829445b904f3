// Which functions, aggregates and models a source or pipeline calls, so that a plugin's fault can
// be charged to those that use it.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace weir::expr {
struct Node;
}

namespace weir::plan {

using Calls = std::set<std::string>;

// A model's name among calls, which no function can have.
std::string call_of_model(std::string_view name);

void insert_calls(const expr::Node& tree, Calls& calls);

}  // namespace weir::plan
