// The compiled form of an expression: a tree of operations whose leaves (constants, slots and
// thresholds) are read in place, without a call.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/kept.h"
#include "expr/expression.h"
#include "expr/operators.h"
#include "expr/syntax.h"

namespace weir::expr {

class Operation {
 public:
  Operation() = default;
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;

  virtual Value evaluate(const Frame& frame) const = 0;
  virtual Truth test(const Frame& frame) const { return truth_of(evaluate(frame)); }
};

// `temp > -15`: how a condition comes out when its slot holds a number.
struct Threshold {
  Slot slot = 0;
  std::array<Truth, 3> below_at_above{};
  double limit = 0;
};

class Operand {
 public:
  // The constant null.
  Operand() = default;
  explicit Operand(Value constant) : kept_(std::make_unique<KeptValue>(constant.present())) {
    constant_ = kept_->get();
  }
  explicit Operand(Slot slot) : slot_(slot) {}

  template <typename Kind, typename... Arguments>
  static Operand of(Arguments&&... arguments) {
    Operand operand;
    operand.operation_ = std::make_unique<Kind>(std::forward<Arguments>(arguments)...);
    return operand;
  }

  // Never absent. Left to itself the optimiser would call this, which doubles the cost of a leaf.
  [[gnu::always_inline]] Value evaluate(const Frame& frame) const {
    if (slot_) {
      return frame.record.slots[*slot_].present();
    }
    return operation_ ? operation_->evaluate(frame) : constant_;
  }

  Truth test(const Frame& frame) const {
    if (threshold_ && frame.record.slots[threshold_->slot].is_number()) {
      const double number = frame.record.slots[threshold_->slot].number();
      return threshold_->below_at_above[static_cast<std::size_t>(number >= threshold_->limit) +
                                        static_cast<std::size_t>(number > threshold_->limit)];
    }
    return operation_ ? operation_->test(frame) : truth_of(evaluate(frame));
  }

  // A short cut for `test`, which must agree with the operation.
  void set_threshold(const Threshold& threshold) { threshold_ = threshold; }

  std::optional<Slot> slot() const { return slot_; }
  std::optional<Value> constant() const {
    return slot_ || operation_ ? std::nullopt : std::optional(constant_);
  }

 private:
  std::optional<Slot> slot_;
  std::optional<Threshold> threshold_;
  std::unique_ptr<const Operation> operation_;
  Value constant_;  // Borrows from `kept_`.
  std::unique_ptr<const KeptValue> kept_;
};

using Operands = std::vector<Operand>;

inline std::span<Value> evaluate_all(const Operands& operands, const Frame& frame) {
  const std::span<Value> values = frame.arena.allocate<Value>(operands.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = operands[i].evaluate(frame);
  }
  return values;
}

// What a ConditionListener is shown of a condition.
struct Evidence {
  Node syntax;
  std::vector<Node> terms;
  Operand values;  // The list of the terms. It shares the condition's cells, so it may only peek.
};

struct Expression::Program {
  Operand root;
  Fingerprint meaning;
  std::string text;
  std::vector<std::string> fields;
  std::unique_ptr<const Evidence> evidence;  // Only of a condition.
};

}  // namespace weir::expr
