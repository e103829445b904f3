#include "engine/run.h"

#include <algorithm>
#include <utility>

#include "steps/excerpt.h"

namespace weir::engine {

void Run::take(std::size_t index, Record& record) {
  key_.heard = listening;
  const bool was_due = reached(key_.due);
  // Later steps stay behind until something reaches them: this record may yet end a window, whose
  // result comes before what is due at its time.
  for (std::size_t i = 0; was_due && i <= index && i < key_.states.size(); ++i) {
    advance_if_due(i);
  }
  deliver(index, record);
  key_.data = clocks.data;
  // Most records end in a window's slice, and leave every other step and the timer as they were.
  if (!was_due && !emitted_ && index < key_.states.size() &&
      !key_.states[index]->due().has_earlier_than(key_.due)) {
    note_change();
    if (!pipeline_.clocks_.on_gateway_clock() ||
        pipeline_.world_.timers.armed_for(key_) >
            pipeline_.clocks_.listening.reaches(listening + pipeline_.plan_.ttl)) {
      bring_timer_forward();
    }
  } else {
    commit();
  }
}

void Run::deliver(std::size_t index, Record& record) {
  if (index == key_.states.size()) {
    pipeline_.send(record, key_, resend_);
    return;
  }
  const Stage& stage = pipeline_.stages_[index];
  if (stage.withholds(record)) {
    return;
  }
  // A notice that is sent again changes no state, so it waits nowhere.
  if (resend_ != Resend::kNone && stage.traits.delays_notices) [[unlikely]] {
    deliver(index + 1, record);
    return;
  }
  // The first step was settled before the record came; a later one may be behind.
  if (index > 0) {
    advance_if_due(index);
  }
  steps::StepState& state = step(index);
  const bool may_not_fit = allowance != MemoryBudget::kNoBound ||
                           pipeline_.world_.payload_bytes > steps::kWholeRecordBytes;
  const Fit fit =
      may_not_fit ? pipeline_.memory_.make_fit(record, index, key_, *this) : Fit::kWhole;
  if (fit == Fit::kWhole) [[likely]] {
    state.take(record, *this);
    return;
  }
  drop(Drop::kMemory, record);
  if (fit == Fit::kWithoutValues) {
    abstain = true;
    state.take(record, *this);
    abstain = false;
  }
}

void Run::emit(Record& record) {
  if (record.header.has(left_out_)) [[unlikely]] {
    return;
  }
  emitted_ = true;
  const std::size_t from = step_;
  if (pipeline_.world_.tracer != nullptr) [[unlikely]] {
    if (const std::optional<Spot> spot = pipeline_.trace(key, from)) {
      pipeline_.world_.tracer->emitted(*spot, record);
    }
  }
  const steps::Clocks own = clocks;
  if (advancing_ || record.header.moment.rank() == Rank::kBefore) {
    // The clocks may have jumped. Later steps must not see them pass results still to come.
    const Moment position = steps::position_of(record.header.moment);
    clocks.data = std::max(key_.data, std::min(own.data, position));
    clocks.clock = std::max(clocks.data, std::min(own.clock, position));
  }
  deliver(from + 1, record);
  clocks = own;
  step_ = from;
}

void Run::catch_up(std::size_t last_step) {
  const std::size_t own = step_;
  for (std::size_t index = own + 1; index <= last_step; ++index) {
    advance_if_due(index);
  }
  step_ = own;
}

void Run::note_refresh(std::string_view owner, std::string_view cause, const Record& record) {
  Tracer* tracer = pipeline_.world_.tracer;
  if (const auto spot = tracer != nullptr ? pipeline_.trace(key, step_) : std::nullopt) {
    tracer->refreshed(*spot, owner, cause, record);
  }
}

void Run::advance_after_pause(std::size_t end) {
  left_out_ = kEmpty;
  for (std::size_t index = 0; index < end; ++index) {
    advance_if_due(index);
  }
  left_out_ = 0;
}

void Run::release_notices() {
  for (std::size_t index = 0; index < key_.states.size(); ++index) {
    const Arena::Scope scope(arena());
    step(index).release_notices(*this);
  }
  if (emitted_) {
    commit();
  }
}

void Run::advance(std::size_t index) {
  const bool was_advancing = std::exchange(advancing_, true);
  step(index).advance(*this);
  advancing_ = was_advancing;
}

void Run::advance_if_due(std::size_t index) {
  if (reached(key_.states[index]->due()) && !pipeline_.stopped_) {
    advance(index);
  }
}

bool Run::settle(std::size_t first) {
  if (pipeline_.stopped_) [[unlikely]] {
    return false;
  }
  bool advanced = false;
  steps::Due all;
  for (std::size_t index = first; index < key_.states.size(); ++index) {
    steps::Due due = key_.states[index]->due();
    if (reached(due)) {
      advance(index);
      advanced = true;
      due = key_.states[index]->due();
      check(!reached(due), "a step is still due after advancing");
    }
    all.include(due);
  }
  key_.due = all;
  key_.data = clocks.data;
  return advanced;
}

void Run::commit() {
  settle();
  note_change();
  bring_timer_forward();
}

void Run::fire() {
  if (reached(key_.due) && settle()) {
    note_change();
  }
}

void Run::note_change() {
  // Measuring takes a call for each step, so it waits for 16 records or 1 KiB of payloads. What a
  // timer has moved or freed is of no known size.
  constexpr std::size_t kMeasureEvery = 16;
  constexpr std::size_t kBytesAChange = 64;
  key_.unsaved = true;
  if (!measures_) {
    return;
  }
  const std::size_t payload = pipeline_.world_.payload_bytes;
  const std::size_t changes = key_.changes + 1 + (payload / kBytesAChange);
  if (changes < kMeasureEvery && payload > 0 && key_.bytes > 0 &&
      allowance == MemoryBudget::kNoBound) {
    key_.changes = static_cast<std::uint8_t>(changes);
  } else {
    key_.changes = 0;
    pipeline_.memory_.measure(key_);
  }
}

void Run::bring_timer_forward() {
  pipeline_.world_.timers.bring_forward(key_, pipeline_.next_due(key_));
}

void Run::drop(Drop reason, const Record& record) {
  if (pipeline_.world_.tracer != nullptr) {
    pipeline_.trace(key, step_);
  }
  pipeline_.outlet_.drop(reason, record, *pipeline_.plan_.steps[step_].input);
}

Record Run::make_record(Moment moment, Flags flags, std::size_t slots) {
  Record record{.header = {.moment = moment,
                           .arrival = now.wall,
                           .sequence = ++pipeline_.world_.records_made,
                           .flags = flags},
                .slots = arena().allocate<Value>(slots)};
  std::ranges::fill(record.slots, Value::absent());
  return record;
}

}  // namespace weir::engine
