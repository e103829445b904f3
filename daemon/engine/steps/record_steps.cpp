#include "steps/record_steps.h"

#include <utility>

#include "steps/make_step.h"
#include "steps/slot_map.h"

namespace weir::steps {
namespace {

// `Apply` takes a record and a frame over it, and says whether the record goes on. `computes` is
// null for a step that only filters.
template <typename Apply>
class RecordStep final : public Step {
 public:
  RecordStep(const expr::MemoryPlan& memory, const plan::Set* computes, Apply apply)
      : memory_(memory), computes_(computes), apply_(std::move(apply)) {}

  Traits traits() const override {
    if (memory_.empty()) {
      return {.reads = kProvisional};
    }
    // Alert-only results still pass, or an alert after this step could never clear.
    return {.ordered = true, .reads = kAlertOnly | kFilteredOut, .times = Times::kFallAfterGuess};
  }
  std::unique_ptr<StepState> make_state() const override { return std::make_unique<State>(*this); }
  void list_pieces(std::vector<PieceName>& names) const override { memory_.list_pieces(names); }

 private:
  class State final : public StepState {
   public:
    explicit State(const RecordStep& step) : step_(step), memory_(step.memory_) {}

    void take(Record& record, Context& context) override {
      if (step_.computes_ != nullptr && step_.computes_->refreshed_step) {
        context.catch_up(*step_.computes_->refreshed_step);
      }
      const expr::Frame frame{record, context.arena(), &memory_, record.header.has(kProvisional)};
      if (step_.apply_(record, frame)) {
        context.emit(record);
      }
    }

    void rework(Record& record, Time time, Arena& arena) override {
      if (step_.computes_ != nullptr) {
        step_.apply_(record,
                     {.record = record, .arena = arena, .memory = &memory_, .refreshed_at = time});
      }
    }

    expr::Change next_change(Time time) const override {
      return step_.computes_ != nullptr ? memory_.next_change(time) : expr::Change();
    }

    void shift(Duration step, Context& /*context*/) override { memory_.shift(step); }
    Moment held_until() const override { return memory_.held_until(); }
    void save(PieceWriter& pieces) const override { memory_.save(pieces); }
    void restore(PieceReader& pieces, Context& /*context*/) override { memory_.restore(pieces); }
    std::size_t bytes() const override { return sizeof(*this) + memory_.bytes(); }
    void describe(JsonWriter& json, Context& /*context*/) const override { memory_.describe(json); }

   private:
    const RecordStep& step_;
    expr::Memory memory_;
  };

  const expr::MemoryPlan& memory_;
  const plan::Set* computes_;
  Apply apply_;
};

template <typename Apply>
std::unique_ptr<Step> make_record_step(const expr::MemoryPlan& memory, const plan::Set* computes,
                                       Apply apply) {
  return std::make_unique<RecordStep<Apply>>(memory, computes, std::move(apply));
}

}  // namespace

std::unique_ptr<Step> make_step(const plan::Where& plan, const Surroundings& /*around*/) {
  return make_record_step(plan.memory, nullptr, [&plan](Record& record, const expr::Frame& frame) {
    const expr::Truth truth = plan.condition.test(frame);
    if (truth == expr::Truth::kFalse && plan.starves_alert) [[unlikely]] {
      record.header.flags |= kAlertOnly | kFilteredOut;
      return true;
    }
    return truth == expr::Truth::kTrue;
  });
}

std::unique_ptr<Step> make_step(const plan::Set& plan, const Surroundings& /*around*/) {
  return make_record_step(plan.memory, &plan, [&plan](Record& record, const expr::Frame& frame) {
    keep_originals(plan.originals, record);
    assign_fields(plan.fields, record, frame);
    for (const Slot slot : plan.dropped) {
      record.slots[slot] = Value::absent();
    }
    return true;
  });
}

std::unique_ptr<Step> make_step(const plan::Select& plan, const Surroundings& around) {
  return make_record_step(plan.computed.memory, &plan.computed,
                          [&plan, kept = SlotMap(around.input, *plan.output)](
                              Record& record, const expr::Frame& frame) {
                            keep_originals(plan.computed.originals, record);
                            assign_fields(plan.computed.fields, record, frame);
                            record.slots = kept.apply(record.slots, frame.arena);
                            record.rest = Value();
                            return true;
                          });
}

}  // namespace weir::steps
