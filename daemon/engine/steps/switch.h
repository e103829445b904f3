// The step `switch` for one key. Records and refreshes decide what its conditions call for, and its
// positioner decides when that happens. It emits only commands.
#pragma once

#include "steps/refresh_timer.h"
#include "steps/switch_positioner.h"

namespace weir::steps {

// What traces call it, where they would name an alert.
inline constexpr std::string_view kSwitchLabel = "the switch";

// It covers nothing of the plan, so that any edit keeps the position.
inline Fingerprint position_piece() { return Fingerprint().with("switch"); }

class SwitchState final : public StepState {
 public:
  // All three must outlive it.
  SwitchState(const plan::Switch& plan, const Layout& input, const Rework& rework)
      : plan_(plan), input_(input), rework_(rework), memory_(plan.memory) {}

  const SwitchPositioner& positioner() const { return positioner_; }
  // Starts the wait of `stale` for a key that has sent nothing yet.
  void expect(const Context& context) { positioner_.expect(context.now.steady); }
  // For a key that only `watch` had brought in, and that it names no longer.
  void stop_expecting() { positioner_ = {}; }
  // Emits its position again, if it has one.
  void resend(Context& context);
  // As for an Alarm. A refresh and `follow_readings` must follow.
  void restart_waits(const Context& context);
  // Calls for the position that the kept readings ask for, unless it is stale.
  void follow_readings();
  // For one that starts empty after a reload.
  void adopt(const SwitchState& predecessor);

  void take(Record& record, Context& context) override;
  Due due() const override { return {.clock = timer_.due(), .steady = positioner_.due(plan_)}; }
  void advance(Context& context) override;
  bool refresh(const Cause& cause, Context& context) override;
  void shift(Duration step, Context& context) override;
  Moment held_until() const override;
  void save(PieceWriter& pieces) const override;
  void restore(PieceReader& pieces, Context& context) override;
  std::size_t bytes() const override;
  void describe(JsonWriter& json, Context& context) const override;
  SwitchState* as_switch() override { return this; }

 private:
  // The last record that had a field which a condition reads, and what the condition says of it.
  struct Reading {
    KeptRecord record;
    expr::Truth truth = expr::Truth::kUnknown;
  };

  Dependencies dependencies() const { return {plan_.causes, rework_, memory_}; }
  // As the kept records have it.
  expr::Truth off_truth() const;
  void keep(const Record& record, const plan::SwitchCondition& condition, expr::Truth truth,
            Reading& reading, const Context& context) const;
  void follow_record(const Record& record, expr::Truth on, expr::Truth off);
  // These two say whether a condition has turned.
  bool refresh_at(const Occasion& occasion, Context& context);
  bool judge_again(const plan::SwitchCondition& condition, Reading& reading,
                   const Occasion& occasion, Context& context);
  void move_if_due(Context& context);
  void command(SwitchPositioner::Reason reason, Context& context);

  const plan::Switch& plan_;
  const Layout& input_;
  const Rework& rework_;
  expr::Memory memory_;
  SwitchPositioner positioner_;
  Reading on_;
  Reading off_;  // Empty without an `off_when`.
  RefreshTimer timer_;
  Moment last_command_ = Moment::dawn();  // So that its output times never fall.
};

}  // namespace weir::steps
