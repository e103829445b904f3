#include "notify/conditions.h"

#include "expr/parse.h"

namespace weir::notify {

plan::Calls calls_of(const plan::Policy& policy) {
  plan::Calls calls;
  const auto add = [&](const std::optional<expr::Expression>& where) {
    if (!where) {
      return;
    }
    if (const auto tree = expr::parse_expression(where->text())) {
      plan::insert_calls(*tree, calls);
    }
  };
  add(policy.where);
  for (const plan::Route& route : policy.routes) {
    add(route.where);
  }
  return calls;
}

}  // namespace weir::notify
