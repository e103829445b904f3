#include "steps/quiet_alerts.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "expr/limits.h"
#include "steps/alarm.h"
#include "steps/ordered.h"

namespace weir::steps {
namespace {

// A record that reaches a limit is left to the full state, which reports it.
class LimitWatch final : public expr::LimitListener {
 public:
  void limit_reached(std::string_view /*cause*/) override { reached = true; }

  bool reached = false;
};

class QuietStep final : public Step {
 public:
  QuietStep(std::unique_ptr<Step> ordered, const plan::Alerts& plan, const Layout& input)
      : ordered_(std::move(ordered)),
        spare_(ordered_->make_state()),
        blank_bytes_(spare_->bytes()),
        slots_(input.size()) {
    for (std::size_t index = 0; index < plan.alerts.size(); ++index) {
      rules_.push_back(&spare_->alarm(index)->rule());
      least_missing_ = std::min(least_missing_, plan.alerts[index].missing.value_or(kNever));
    }
  }

  Traits traits() const override { return ordered_->traits(); }
  std::unique_ptr<StepState> make_state() const override;
  void list_pieces(std::vector<PieceName>& names) const override { ordered_->list_pieces(names); }

 private:
  class State;

  bool leaves_quiet(const Record& record, Arena& arena) const {
    LimitWatch limits;
    const expr::LimitScope scope(limits);
    for (const AlertRule* rule : rules_) {
      if (!is_quiet_record(*rule, record, arena) || limits.reached) {
        return false;
      }
      rule->link.sight.ever_known = true;
    }
    return true;
  }

  // Fills in the spare state.
  StepState& unpack(const PackedQuiet& packed) const {
    if (!spare_) {
      spare_ = ordered_->make_state();
    }
    const Quiet quiet = packed.unpack(slots_);
    set_last_in_order(*spare_, quiet.times.in_order);
    for (std::size_t index = 0; index < rules_.size(); ++index) {
      spare_->alarm(index)->assign(quiet);
    }
    return *spare_;
  }

  // Says whether the state is quiet and fits.
  bool pack(StepState& full, PackedQuiet& packed, Arena& arena) const {
    const std::optional<Moment> in_order = last_in_order(full);
    if (!in_order) {
      return false;
    }
    const Arena::Scope scope(arena);
    Quiet quiet{{.in_order = *in_order}};
    for (std::size_t index = 0; index < rules_.size(); ++index) {
      full.alarm(index)->copy_to(quiet, arena);
    }
    for (std::size_t index = 0; index < rules_.size(); ++index) {
      if (!full.alarm(index)->is(quiet)) {
        return false;
      }
    }
    return packed.assign(quiet.times, quiet.last ? &*quiet.last : nullptr);
  }

  std::unique_ptr<Step> ordered_;
  mutable std::unique_ptr<StepState> spare_;  // Always quiet. Null once a key has kept it.
  std::size_t blank_bytes_;
  mutable std::vector<Value> slots_;  // Scratch for one call.
  std::vector<const AlertRule*> rules_;
  Duration least_missing_ = kNever;
};

class QuietStep::State final : public StepState {
 public:
  explicit State(const QuietStep& step) : step_(step) {}

  void take(Record& record, Context& context) override {
    if (stays_full_) {
      full_->take(record, context);
    } else if (full_ || !take_quietly(record, context)) {
      edit(context, [&](StepState& full) { full.take(record, context); });
      // A key that went back and forth would allocate for its records.
      stays_full_ = full_ != nullptr;
    }
  }

  Due due() const override { return full_ ? full_->due() : Due{.listening = falls_silent_at()}; }

  void advance(Context& context) override {
    edit(context, [&](StepState& full) { full.advance(context); });
  }

  bool refresh(const Cause& cause, Context& context) override {
    bool changed = false;
    edit(context, [&](StepState& full) { changed = full.refresh(cause, context); });
    return changed;
  }

  void shift(Duration step, Context& context) override {
    edit(context, [&](StepState& full) { full.shift(step, context); });
  }

  Moment last_waiting() const override { return full_ ? full_->last_waiting() : Moment::dawn(); }

  Moment held_until() const override {
    if (full_) {
      return full_->held_until();
    }
    return falls_silent_at() == kNever ? Moment::dawn() : Moment::never();
  }

  void save(PieceWriter& pieces) const override { look().save(pieces); }

  void restore(PieceReader& pieces, Context& context) override {
    edit(context, [&](StepState& full) { full.restore(pieces, context); });
  }

  std::size_t bytes() const override {
    return full_ ? full_->bytes()
                 : step_.blank_bytes_ + (step_.rules_.size() * packed_.kept_bytes());
  }

  void describe(JsonWriter& json, Context& context) const override {
    look().describe(json, context);
  }

  Alarm* alarm(std::size_t index) override { return borrow().alarm(index); }
  const Alarm* look_at_alarm(std::size_t index) override { return look().alarm(index); }

 private:
  StepState& look() const { return full_ ? *full_ : step_.unpack(packed_); }

  StepState& borrow() {
    if (!full_) {
      step_.unpack(packed_);
      full_ = std::move(step_.spare_);
    }
    return *full_;
  }

  template <typename Edit>
  void edit(const Context& context, const Edit& change) {
    change(borrow());
    if (!stays_full_ && step_.pack(*full_, packed_, context.arena())) {
      step_.spare_ = std::move(full_);
    } else {
      packed_ = {};
    }
  }

  // Does what the full state would, if the record is an ordinary one that comes in its turn.
  bool take_quietly(const Record& record, const Context& context) {
    constexpr auto kUnusual = static_cast<Flags>(~(kResult | kRetained));
    const Moment moment = record.header.moment;
    const bool is_result = record.header.has(kResult);
    QuietTimes times = packed_.times();
    const bool replaces_last = moment == times.latest && (packed_.flags() & kEmpty) != 0;
    if (record.header.has(kUnusual) || moment < times.latest || replaces_last ||
        (!is_result && moment < times.in_order) || position_of(moment) > context.clocks.clock ||
        context.allowance != SIZE_MAX || !step_.leaves_quiet(record, context.arena())) {
      return false;
    }
    times.heard = context.listening;
    times.past_until = (times.latest.finite() ? times.latest : moment).time();
    times.past_unmet = packed_.has_record() ? times.past_until : times.past_unmet;
    times.latest = moment;
    times.in_order = is_result ? times.in_order : moment;
    return packed_.assign(times, &record);
  }

  Time falls_silent_at() const {
    return step_.least_missing_ == kNever ? kNever
                                          : shifted(packed_.times().heard, step_.least_missing_);
  }

  const QuietStep& step_;
  std::unique_ptr<StepState> full_;
  [[no_unique_address]] PackedQuiet packed_;  // Counts only while there is no full state.
  bool stays_full_ = false;
};

std::unique_ptr<StepState> QuietStep::make_state() const { return std::make_unique<State>(*this); }

}  // namespace

std::unique_ptr<Step> make_quiet(std::unique_ptr<Step> ordered, const plan::Alerts& plan,
                                 const Layout& input) {
  const auto keeps_more = [](const plan::Alert& alert) {
    return !alert.memory.empty() || !alert.computed.empty() || alert.causes.come_with_time();
  };
  if (std::ranges::any_of(plan.alerts, keeps_more)) {
    return ordered;
  }
  return std::make_unique<QuietStep>(std::move(ordered), plan, input);
}

}  // namespace weir::steps
