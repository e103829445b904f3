#include "engine/tracer.h"

#include <utility>

namespace weir::engine {
namespace {

class SpotListener final : public expr::ConditionListener {
 public:
  SpotListener(Tracer& tracer, const Spot& spot) : tracer_(tracer), spot_(spot) {}

  void tested(const expr::Finding& finding) override { tracer_.tested(spot_, finding); }

 private:
  Tracer& tracer_;
  const Spot& spot_;
};

class TracedStep final : public steps::Step {
 public:
  TracedStep(std::unique_ptr<Step> inner, const plan::Pipeline& pipeline, std::size_t index,
             Tracer& tracer)
      : inner_(std::move(inner)), pipeline_(pipeline), index_(index), tracer_(tracer) {}

  steps::Traits traits() const override { return inner_->traits(); }
  std::unique_ptr<steps::StepState> make_state() const override;
  void list_pieces(std::vector<PieceName>& names) const override { inner_->list_pieces(names); }

 private:
  class State;

  std::unique_ptr<Step> inner_;
  const plan::Pipeline& pipeline_;
  std::size_t index_;
  Tracer& tracer_;
};

class TracedStep::State final : public steps::StepState {
 public:
  explicit State(const TracedStep& step) : step_(step), inner_(step.inner_->make_state()) {}

  void take(Record& record, steps::Context& context) override {
    watch(&record, context, [&] { inner_->take(record, context); });
  }
  void advance(steps::Context& context) override {
    watch(nullptr, context, [&] { inner_->advance(context); });
  }
  bool refresh(const steps::Cause& cause, steps::Context& context) override {
    bool changed = false;
    watch(nullptr, context, [&] { changed = inner_->refresh(cause, context); });
    return changed;
  }
  void foresee(const Record& record, steps::Context& context) override {
    const expr::ConditionScope nobody(nullptr);  // Else the step before would be told.
    inner_->foresee(record, context);
  }

  steps::Due due() const override { return inner_->due(); }
  void shift(Duration step, steps::Context& context) override { inner_->shift(step, context); }
  Moment last_waiting() const override { return inner_->last_waiting(); }
  Moment finish(Time end, steps::Context& context) override { return inner_->finish(end, context); }
  Moment held_until() const override { return inner_->held_until(); }
  void save(PieceWriter& pieces) const override { inner_->save(pieces); }
  void restore(PieceReader& pieces, steps::Context& context) override {
    inner_->restore(pieces, context);
  }
  // Without its own, so that `limits.memory` refuses the same records as with no tracer.
  std::size_t bytes() const override { return inner_->bytes(); }
  void describe(JsonWriter& json, steps::Context& context) const override {
    inner_->describe(json, context);
  }
  void rework(Record& record, Time time, Arena& arena) override {
    inner_->rework(record, time, arena);
  }
  expr::Change next_change(Time time) const override { return inner_->next_change(time); }
  void release_notices(steps::Context& context) override { inner_->release_notices(context); }
  void preview(steps::Context& context) override { inner_->preview(context); }
  steps::Alarm* alarm(std::size_t index) override { return inner_->alarm(index); }
  steps::SwitchState* as_switch() override { return inner_->as_switch(); }

 private:
  template <typename Work>
  void watch(const Record* record, steps::Context& context, const Work& work) {
    Tracer& tracer = step_.tracer_;
    const Spot spot{step_.pipeline_, context.key, step_.index_, context.now.wall};
    const bool followed = tracer.follows(spot);
    if (followed && record != nullptr) {
      tracer.taking(spot, *record);
    }
    SpotListener listener(tracer, spot);
    const expr::ConditionScope scope(followed ? &listener : nullptr);
    work();
    if (followed) {
      const Arena::Scope scratch(context.arena());
      tracer.rested(spot, *inner_, context);
    }
  }

  const TracedStep& step_;
  std::unique_ptr<StepState> inner_;
};

std::unique_ptr<steps::StepState> TracedStep::make_state() const {
  return std::make_unique<State>(*this);
}

}  // namespace

std::unique_ptr<steps::Step> make_traced(std::unique_ptr<steps::Step> step,
                                         const plan::Pipeline& pipeline, std::size_t index,
                                         Tracer& tracer) {
  return std::make_unique<TracedStep>(std::move(step), pipeline, index, tracer);
}

}  // namespace weir::engine
