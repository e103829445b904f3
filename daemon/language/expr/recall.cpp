#include "expr/recall.h"

#include <utility>

#include "base/check.h"
#include "base/deep_copy.h"
#include "expr/cell.h"

namespace weir::expr {
namespace {

class Recall final : public Operation {
 public:
  explicit Recall(std::size_t index) : index_(index) {}
  Value evaluate(const Frame& frame) const override { return frame.recalled[index_]; }

 private:
  std::size_t index_;
};

class RememberFirst final : public Operation {
 public:
  RememberFirst(std::vector<LiftedCall> calls, Operand body)
      : calls_(std::move(calls)), body_(std::move(body)) {}

  Value evaluate(const Frame& frame) const override {
    check(frame.memory != nullptr, "an expression that remembers was given no memory");
    const std::span<Value> answers = frame.arena.allocate<Value>(calls_.size());
    Frame inner = frame;
    inner.recalled = answers.data();
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      const std::optional<Slot> slot = frame.memory->answer_slot(calls_[i].cell);
      answers[i] =
          frame.refreshed_at == kNever ? run(calls_[i], inner) : repeat(calls_[i], slot, inner);
      if (slot) {
        frame.record.slots[*slot] = answers[i];
      }
    }
    return body_.evaluate(inner);
  }

 private:
  static Value run(const LiftedCall& call, const Frame& frame) {
    const std::span<const Value> arguments = evaluate_all(call.arguments, frame);
    const Observation seen{arguments.front(), arguments.subspan(1), frame.record.header.time()};
    Cell& cell = frame.memory->cell(call.cell);
    const Value answer = cell.answer(seen);
    const Value given = answer.is_number() ? answer : copy_into(frame.arena, answer).present();
    if (!frame.peek) {
      cell.learn(seen, given);
    }
    return given;
  }

  static Value repeat(const LiftedCall& call, std::optional<Slot> slot, const Frame& frame) {
    if (const std::optional<Value> answer =
            frame.memory->cell(call.cell).answer_at(frame.refreshed_at)) {
      return copy_into(frame.arena, *answer).present();
    }
    return slot ? frame.record.slots[*slot].present() : Value();
  }

  std::vector<LiftedCall> calls_;
  Operand body_;
};

}  // namespace

Operand make_recall(std::size_t index) { return Operand::of<Recall>(index); }

Operand make_remembering(std::vector<LiftedCall> calls, Operand body) {
  return Operand::of<RememberFirst>(std::move(calls), std::move(body));
}

}  // namespace weir::expr
