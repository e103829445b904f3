// What SQL asks of expression trees. For sql/ only.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "expr/grammar.h"
#include "expr/trees.h"
#include "sql/syntax.h"

namespace weir::sql {

using expr::conjunction;
using expr::conjuncts;
using expr::field_node;
using expr::is_call;
using expr::is_field;
using expr::is_operator;
using expr::literal_node;
using expr::make_node;
using expr::operator_node;
using expr::walk;
using Names = std::vector<std::string>;

expr::SyntaxError unsupported(std::size_t offset, std::string_view name, std::string_view mend);

inline bool among(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

// `window_start`, `window_end` or `window_time`.
bool is_bound(const Node& node);
bool holds_over(const Node& node);
// Apart from where they were written.
bool same_tree(const Node& left, const Node& right);
// Where its text begins, brackets aside. An operator's own offset is that of its sign.
std::size_t start_of(const Node& node);
// A field's own name; the text of anything else.
std::string label_of(const Node& node);

}  // namespace weir::sql
