// One visit to one key of one pipeline: the Context that its steps see. Making one changes nothing;
// whoever changes state through it ends with `commit`.
#pragma once

#include <cstddef>

#include "engine/pipeline.h"

namespace weir::engine {

class Run final : public steps::Context {
 public:
  // `moment` is the steady moment at which the clocks are read.
  Run(Pipeline& pipeline, Key& key_state, Moment moment)
      : Context(pipeline.world_.arena),
        pipeline_(pipeline),
        key_(key_state),
        schedules_(pipeline.world_.schedules) {
    if (key_state.membership) [[unlikely]] {
      key_state.membership->visit();
    }
    clocks = pipeline.clocks_.clocks_of(key_state, moment);
    settled = pipeline.clocks_.on_gateway_clock() ? clocks.data : key_state.data;
    now = pipeline.world_.stamp();
    listening = pipeline.clocks_.listening.at(now.steady);
    rank = pipeline.world_.now.rank();
    key = key_state.values.values();
    schedules = &pipeline.world_.schedules;
    states = key_state.states.data();
    allowance = pipeline.world_.memory.allowance(pipeline.world_.payload_bytes);
    pipeline.running_ = this;
  }
  Run(Pipeline& pipeline, Key& key_state) : Run(pipeline, key_state, pipeline.world_.now) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { pipeline_.running_ = nullptr; }

  const Key& key_state() const { return key_; }

  // The state of a step, whose emissions will go to the step after it.
  steps::StepState& step(std::size_t index) {
    step_ = index;
    return *key_.states[index];
  }
  void set_resend(Resend resend) { resend_ = resend; }
  // The caller will decide whether the key's memory is to be measured.
  void leave_unmeasured() { measures_ = false; }

  // Hands a record from outside to that step, and commits.
  void take(std::size_t index, Record& record);
  // Does what is due, if anything is. The caller arms the timer again.
  void fire();
  // Advances each step from `first` on that is due, upstream first, and notes when the key next is.
  // Says whether any was due.
  bool settle(std::size_t first = 0);
  // Settles, marks the key changed, and brings its timer forward if need be.
  void commit();

  // Has the steps before `end` do what is due. A window gives no result for having been empty,
  // since that says nothing about the devices.
  void advance_after_pause(std::size_t end);
  // Has every step hand on the notices that it is delaying, and commits if there were any.
  void release_notices();

  void emit(Record& record) override;
  void catch_up(std::size_t last_step) override;
  void note_refresh(std::string_view owner, std::string_view cause, const Record& record) override;
  Duration unheard_in(Duration length) const override {
    return pipeline_.clocks_.listening.stood_still_in(length, now.steady);
  }
  Duration unheard_over(Duration length) const override {
    return pipeline_.clocks_.listening.stood_still_over(length, now.steady);
  }
  void drop(Drop reason, const Record& record) override;
  Record make_record(Moment moment, Flags flags, std::size_t slots) override;

 private:
  void deliver(std::size_t index, Record& record);
  void advance(std::size_t index);
  void advance_if_due(std::size_t index);
  void note_change();
  void bring_timer_forward();

  Pipeline& pipeline_;
  Key& key_;
  expr::ScheduleScope schedules_;
  std::size_t step_ = 0;
  bool advancing_ = false;
  bool emitted_ = false;
  bool measures_ = true;
  Flags left_out_ = 0;
  Resend resend_ = Resend::kNone;
};

}  // namespace weir::engine
