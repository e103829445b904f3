#include "expr/expression.h"

#include <utility>

#include "expr/condition_listener.h"
#include "expr/operand.h"

namespace weir::expr {
namespace {

// Not part of a Frame, so that no step has to hand it on.
thread_local ConditionListener* condition_listener = nullptr;

[[gnu::noinline]] Truth testify(const Expression& condition, const Expression::Program& program,
                                const Frame& frame) {
  if (!program.evidence) {
    return program.root.test(frame);
  }
  const Evidence& evidence = *program.evidence;
  Frame peeking = frame;
  peeking.peek = true;
  const Value values = evidence.values.evaluate(peeking);
  const Truth truth = program.root.test(frame);
  condition_listener->tested({condition, evidence.syntax, evidence.terms, values.as_list(), truth});
  return truth;
}

}  // namespace

ConditionScope::ConditionScope(ConditionListener* listener)
    : outer_(std::exchange(condition_listener, listener)) {}

ConditionScope::~ConditionScope() { condition_listener = outer_; }

Value Expression::evaluate(const Frame& frame) const { return program_->root.evaluate(frame); }

Truth Expression::test(const Frame& frame) const {
  if (condition_listener != nullptr) [[unlikely]] {
    return testify(*this, *program_, frame);
  }
  return program_->root.test(frame);
}

std::optional<Slot> Expression::as_slot() const { return program_->root.slot(); }

std::optional<Value> Expression::as_constant() const { return program_->root.constant(); }

Fingerprint Expression::meaning() const { return program_->meaning; }

const std::string& Expression::text() const { return program_->text; }

const std::vector<std::string>& Expression::fields() const { return program_->fields; }

}  // namespace weir::expr
