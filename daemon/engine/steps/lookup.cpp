// The step `lookup`: nests a table's row in each record.
#include "plan/table_rows.h"
#include "steps/make_step.h"
#include "steps/record_steps.h"

namespace weir::steps {
namespace {

class LookupStep final : public Step {
 public:
  LookupStep(const plan::Lookup& plan, const std::shared_ptr<const plan::TableRows>& rows)
      : plan_(plan), rows_(rows) {}

  Traits traits() const override { return {.reads = kProvisional}; }
  std::unique_ptr<StepState> make_state() const override { return std::make_unique<State>(*this); }
  void list_pieces(std::vector<PieceName>& /*names*/) const override {}

 private:
  class State final : public StepState {
   public:
    explicit State(const LookupStep& step) : step_(step) {}

    void take(Record& record, Context& context) override {
      // Without an alert-only result, an alert after this step could never clear.
      if (step_.nest_row(record, {record, context.arena()}) || step_.plan_.keeps_unmatched ||
          record.header.has(kAlertOnly)) {
        context.emit(record);
      }
    }
    void rework(Record& record, Time time, Arena& arena) override {
      step_.nest_row(record, {.record = record, .arena = arena, .refreshed_at = time});
    }
    std::size_t bytes() const override { return sizeof(*this); }

   private:
    const LookupStep& step_;
  };

  // Says whether there is one.
  bool nest_row(Record& record, const expr::Frame& frame) const {
    keep_originals(plan_.originals, record);
    Arena& arena = frame.arena;
    const std::span<Value> key = arena.allocate<Value>(plan_.key.size());
    for (std::size_t i = 0; i < key.size(); ++i) {
      key[i] = plan_.key[i].evaluate(frame);
    }
    Value& row = record.slots[plan_.slot];
    row = rows_ ? rows_->find(key, arena) : Value();
    if (!row.is_null() && plan_.where && plan_.where->test(frame) != expr::Truth::kTrue) {
      row = Value();
    }
    return !row.is_null();
  }

  const plan::Lookup& plan_;
  const std::shared_ptr<const plan::TableRows>& rows_;
};

}  // namespace

std::unique_ptr<Step> make_step(const plan::Lookup& plan, const Surroundings& around) {
  return std::make_unique<LookupStep>(plan, around.rows_of(plan.table));
}

}  // namespace weir::steps
