#include "steps/switch.h"

#include <algorithm>
#include <array>
#include <utility>

#include "expr/condition_listener.h"
#include "expr/during.h"
#include "expr/operators.h"
#include "steps/excerpt.h"
#include "steps/make_step.h"

namespace weir::steps {
namespace {

using plan::SwitchPosition;

Fingerprint reading_piece(const plan::SwitchCondition& condition, SwitchPosition position) {
  return condition.meaning.with("switch").with(name_of(position));
}

SwitchPosition position_called_for(expr::Truth on, expr::Truth off) {
  if (on == expr::Truth::kTrue) {
    return SwitchPosition::kOn;
  }
  return off == expr::Truth::kTrue ? SwitchPosition::kOff : SwitchPosition::kNone;
}

// Whether the other condition has had a message of its own since this record.
bool is_outdated(const KeptRecord& own, const KeptRecord& other,
                 const plan::SwitchCondition& other_condition) {
  return !other_condition.readings.fields.empty() &&
         std::pair(own.header().moment, own.header().sequence) <
             std::pair(other.header().moment, other.header().sequence);
}

class SwitchStep final : public Step {
 public:
  SwitchStep(const plan::Switch& plan, const Layout& input)
      : plan_(plan), input_(input), rework_(plan.reach, input, plan.key_slots) {}

  // An alert-only result tells it that a window has emptied, or it could never go off.
  Traits traits() const override {
    return {.ordered = true, .reads = kAlertOnly, .times = Times::kFallAfterGuess};
  }
  std::unique_ptr<StepState> make_state() const override {
    return std::make_unique<SwitchState>(plan_, input_, rework_);
  }
  void list_pieces(std::vector<PieceName>& names) const override {
    names.push_back({position_piece(), "switch"});
    plan_.memory.list_pieces(names);
  }

 private:
  const plan::Switch& plan_;
  const Layout& input_;
  Rework rework_;
};

}  // namespace

void SwitchState::take(Record& record, Context& context) {
  const expr::Frame frame{record, context.arena(), &memory_, record.header.has(kProvisional)};
  const expr::Truth on = plan_.on_when.test.test(frame);
  const expr::Truth off = plan_.off_when ? plan_.off_when->test.test(frame) : expr::opposite(on);
  positioner_.hear(on != expr::Truth::kUnknown && !record.header.has(kEmpty), context.now.steady);
  keep(record, plan_.on_when, on, on_, context);
  if (plan_.off_when) {
    keep(record, *plan_.off_when, off, off_, context);
  }
  if (!positioner_.is_stale()) {
    follow_record(record, on, off);
  }
  if (plan_.causes.come_with_time()) {
    timer_.arm(dependencies(), expr::schedule_time(record.header.moment), context);
  }
  move_if_due(context);
}

void SwitchState::keep(const Record& record, const plan::SwitchCondition& condition,
                       expr::Truth truth, Reading& reading, const Context& context) const {
  if (has_reading(record, condition.readings) || reading.record.empty()) {
    reading.record.assign(
        excerpt_of(record, input_, plan_.needed, context.arena(), context.allowance));
    reading.truth = truth;
  }
}

void SwitchState::follow_record(const Record& record, expr::Truth on, expr::Truth off) {
  using enum expr::Truth;
  // A heartbeat can make `off_when` true by the time alone, but it hides no reading that wins.
  const bool is_outweighed =
      on == kUnknown && on_.truth == kTrue && plan_.off_when &&
      (plan_.off_when->readings.fields.empty() || !has_reading(record, plan_.off_when->readings));
  if (on == kTrue) {
    positioner_.call_for(SwitchPosition::kOn);
  } else if (off == kTrue && !is_outweighed) {
    positioner_.call_for(SwitchPosition::kOff);
  } else if ((positioner_.wanted() == SwitchPosition::kOn ? on : off) == kFalse) {
    positioner_.call_for(SwitchPosition::kNone);
  }
}

void SwitchState::advance(Context& context) {
  while (timer_.due() <= context.clocks.clock) {
    if (const std::optional<Occasion> occasion = timer_.fire(dependencies(), context)) {
      refresh_at(*occasion, context);
    }
  }
  move_if_due(context);
}

bool SwitchState::refresh(const Cause& cause, Context& context) {
  const RefreshTimer was = timer_;
  const std::optional<Occasion> occasion = timer_.meet(plan_.causes, cause, context);
  // A move that this makes due follows when the engine settles the key.
  return occasion && (refresh_at(*occasion, context) || timer_ != was);
}

expr::Truth SwitchState::off_truth() const {
  return plan_.off_when ? off_.truth : expr::opposite(on_.truth);
}

bool SwitchState::refresh_at(const Occasion& occasion, Context& context) {
  const Arena::Scope scope(context.arena());
  timer_.arm(dependencies(), occasion.time, context);
  bool turned = judge_again(plan_.on_when, on_, occasion, context);
  if (plan_.off_when) {
    turned = judge_again(*plan_.off_when, off_, occasion, context) || turned;
  }
  if (turned && !positioner_.is_stale()) {
    positioner_.call_for(position_called_for(on_.truth, off_truth()));
  }
  return turned;
}

void SwitchState::restart_waits(const Context& context) {
  timer_ = {};
  positioner_.restart_waits(context.now.steady);
}

// A start button's last message stays true for ever, and must not undo the stop that came after it.
void SwitchState::follow_readings() {
  if (positioner_.is_stale()) {
    return;
  }
  expr::Truth on = on_.truth;
  expr::Truth off = off_truth();
  if (plan_.off_when && is_outdated(on_.record, off_.record, *plan_.off_when)) {
    on = expr::Truth::kUnknown;
  } else if (plan_.off_when && is_outdated(off_.record, on_.record, plan_.on_when)) {
    off = expr::Truth::kUnknown;
  }
  if (const SwitchPosition called = position_called_for(on, off); called != SwitchPosition::kNone) {
    positioner_.call_for(called);
  }
}

bool SwitchState::judge_again(const plan::SwitchCondition& condition, Reading& reading,
                              const Occasion& occasion, Context& context) {
  const std::optional<Record> record =
      reading.record.empty() ? std::nullopt : rework_.again(reading.record, occasion.time, context);
  if (!record || !fills_all(*record, plan_.answers)) {
    return false;
  }
  const expr::Frame frame{.record = *record,
                          .arena = context.arena(),
                          .memory = &memory_,
                          .refreshed_at = occasion.time};
  if (const expr::ConditionScope nobody(nullptr); condition.test.test(frame) == reading.truth) {
    return false;
  }
  // It is tested once more, so that a trace shows it with its values.
  context.note_refresh(kSwitchLabel, occasion.text, *record);
  reading.truth = condition.test.test(frame);
  return true;
}

void SwitchState::move_if_due(Context& context) {
  if (const auto reason = positioner_.advance(plan_, context.now.steady)) {
    command(*reason, context);
  }
}

void SwitchState::resend(Context& context) {
  if (positioner_.position() != SwitchPosition::kNone) {
    command(SwitchPositioner::Reason::kResend, context);
  }
}

void SwitchState::command(SwitchPositioner::Reason reason, Context& context) {
  const Stamp now = context.now;
  positioner_.note_sent(now.steady);
  last_command_ = std::max(last_command_, Moment::at(context.clocks.clock.time()));
  const std::array<Value, plan::kCommandFields.size()> fields = {
      Value::text(name_of(positioner_.position())), Value::text(SwitchPositioner::name_of(reason)),
      Value::time(now.wall - (now.steady - positioner_.moved_at()))};
  const Arena::Scope scope(context.arena());
  Record record = context.make_record(last_command_, kCommand, plan_.output->size());
  std::ranges::copy(fields, std::ranges::copy(context.key, record.slots.begin()).out);
  context.emit(record);
}

void SwitchState::adopt(const SwitchState& predecessor) {
  positioner_ = predecessor.positioner_;
  positioner_.follow(plan_);
  if (!positioner_.is_stale()) {
    positioner_.call_for(SwitchPosition::kNone);
  }
}

void SwitchState::shift(Duration step, Context& /*context*/) {
  memory_.shift(step);
  timer_.shift(step);
  on_.record.shift(step);
  off_.record.shift(step);
  last_command_ = last_command_.shifted(step);
}

Moment SwitchState::held_until() const {
  const bool is_in_use =
      positioner_.position() != SwitchPosition::kNone || positioner_.due(plan_) != kNever;
  return is_in_use ? Moment::never() : memory_.held_until();
}

void SwitchState::save(PieceWriter& pieces) const {
  memory_.save(pieces);
  pieces.piece(position_piece(), [&](ByteWriter& out) {
    positioner_.save(out);
    timer_.save(out);
    out.moment(last_command_);
  });
  const auto save_reading = [&](Fingerprint piece, const Reading& reading) {
    pieces.piece(piece, [&](ByteWriter& out) {
      out.choice(reading.truth);
      reading.record.save(out, input_);
    });
  };
  save_reading(reading_piece(plan_.on_when, SwitchPosition::kOn), on_);
  if (plan_.off_when) {
    save_reading(reading_piece(*plan_.off_when, SwitchPosition::kOff), off_);
  }
}

void SwitchState::restore(PieceReader& pieces, Context& context) {
  memory_.restore(pieces);
  pieces.piece(position_piece(), [&](ByteReader& in) {
    positioner_.restore(in);
    timer_.restore(in);
    last_command_ = in.moment();
  });
  positioner_.follow(plan_);
  const auto restore_reading = [&](Fingerprint piece, Reading& reading) {
    return pieces.piece(piece, [&](ByteReader& in) {
      reading.truth = in.choice(expr::Truth::kUnknown);
      reading.record.restore(in, input_, context.arena());
    });
  };
  const bool has_on = restore_reading(reading_piece(plan_.on_when, SwitchPosition::kOn), on_);
  const bool has_off =
      plan_.off_when ? restore_reading(reading_piece(*plan_.off_when, SwitchPosition::kOff), off_)
                     : has_on;
  // A call that waits rests on a reading, which means nothing to a condition on other fields.
  const bool is_founded = positioner_.wanted() == SwitchPosition::kOn ? has_on : has_off;
  if (!is_founded && !positioner_.is_stale()) {
    positioner_.call_for(SwitchPosition::kNone);
  }
}

std::size_t SwitchState::bytes() const {
  return sizeof(*this) + memory_.bytes() + on_.record.bytes() + off_.record.bytes() -
         (2 * sizeof(KeptRecord));
}

void SwitchState::describe(JsonWriter& json, Context& context) const {
  positioner_.describe(plan_, context.now, json);
  if (!plan_.memory.empty()) {
    json.key("remembered").begin_object();
    memory_.describe(json);
    json.end_object();
  }
}

std::unique_ptr<Step> make_step(const plan::Switch& plan, const Surroundings& around) {
  return std::make_unique<SwitchStep>(plan, around.input);
}

}  // namespace weir::steps
