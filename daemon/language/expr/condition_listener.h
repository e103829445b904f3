// Seeing why conditions come out as they do, in whatever step they stand.
#pragma once

#include <span>

#include "expr/expression.h"
#include "expr/syntax.h"

namespace weir::expr {

// One test of a condition. Its terms are what it read: fields, properties, and the calls that
// remember or that a plugin answers.
struct Finding {
  const Expression& condition;
  const Node& syntax;
  std::span<const Node> terms;
  std::span<const Value> values;  // One for each term.
  Truth truth = Truth::kUnknown;
};

class ConditionListener {
 public:
  virtual ~ConditionListener() = default;

  virtual void tested(const Finding& finding) = 0;
};

// While it lives, `listener`, which may be null, hears of each condition that this thread tests.
class ConditionScope {
 public:
  explicit ConditionScope(ConditionListener* listener);
  ConditionScope(const ConditionScope&) = delete;
  ConditionScope& operator=(const ConditionScope&) = delete;
  ~ConditionScope();

 private:
  ConditionListener* outer_;
};

}  // namespace weir::expr
