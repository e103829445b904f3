// A step is an immutable program, and a state for each key. It reads no clock and holds no timer:
// it says when it is next due, and the engine calls back.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/drop.h"
#include "base/json_writer.h"
#include "base/pieces.h"
#include "base/record.h"
#include "base/time.h"
#include "expr/memory.h"

namespace weir::expr {
class ScheduleSource;
}  // namespace weir::expr

namespace weir::window {
class SharedSlicer;
}  // namespace weir::window

namespace weir::steps {

// A key's two clocks, with `data <= clock`. `data` never falls, except by a shift; `clock` can fall
// back to it. `data` is dawn until the key has had a believed time.
struct Clocks {
  Moment clock = Moment::dawn();
  Moment data = Moment::dawn();
};

// A step is due as soon as any one of these is reached. A window that ends at T is due at
// `Moment::before(T)`, a timer at `Moment::at(T)`.
struct Due {
  Moment clock = Moment::never();
  Moment data = Moment::never();
  Time steady = kNever;
  Time listening = kNever;

  void include(const Due& other) {
    clock = std::min(clock, other.clock);
    data = std::min(data, other.data);
    steady = std::min(steady, other.steady);
    listening = std::min(listening, other.listening);
  }
  bool has_earlier_than(const Due& known) const {
    return clock < known.clock || data < known.data || steady < known.steady ||
           listening < known.listening;
  }
};

// Where a clock stands while something of this moment is handed on. A window's result must not
// close a later window that ends with it, since more results of that moment may follow.
constexpr Moment position_of(Moment moment) {
  return moment.rank() == Rank::kBefore ? Moment::after(moment.time() - 1) : moment;
}

// Something outside a key has changed, which a step may depend on. See plan/refresh.h.
struct Cause {
  std::string_view text;                     // For people: "the table limits changed".
  std::optional<std::size_t> table;          // If it concerns only those that read this table.
  std::span<const std::size_t> unread;       // Tables whose rows are still to come.
  std::span<const std::string_view> edited;  // Alerts whose conditions have been changed.
  // The last record in reach that still waits for its turn, and may hold a row from before.
  Moment waiting_until = Moment::dawn();
  bool clock_stepped = false;  // It then concerns only schedules and planned shelves.
};

class StepState;

// What the engine lends a step for one call.
class Context {
 public:
  Clocks clocks;
  Moment settled = Moment::dawn();  // Later windows that end by then may have closed for good.
  Stamp now;
  Time listening = 0;     // Stands still while the pipeline is cut off from an input.
  Rank rank = Rank::kAt;  // Of `now`: results come before a wait that ends at the same time.
  std::span<const Value> key;
  const expr::ScheduleSource* schedules = nullptr;
  const std::unique_ptr<StepState>* states = nullptr;  // The key's, one for each step.
  std::size_t allowance = SIZE_MAX;                    // The most memory that the key may grow to.
  // The record at hand is to move the windows, but to count in no aggregate that keeps values. The
  // step clears this before it emits.
  bool abstain = false;

  // Hands a record to the next step, which may write to its slots. Never re-enters this step.
  virtual void emit(Record& record) = 0;
  // Counts a record that came in; and rejects it, unless `is_kept(reason)`.
  virtual void drop(Drop reason, const Record& record) = 0;
  // A new record with `slots` absent slots in the arena, for a step that reshapes.
  virtual Record make_record(Moment moment, Flags flags, std::size_t slots) = 0;
  // Has the steps after this one, up to that one, do what is due. A step whose memory they read
  // calls it before it learns from a record, so that no timer of theirs sees the future.
  virtual void catch_up(std::size_t /*last_step*/) {}
  // For traces: a refresh has made a difference to `owner`, an alert or a switch, for this record.
  virtual void note_refresh(std::string_view /*owner*/, std::string_view /*cause*/,
                            const Record& /*record*/) {}
  // For how long the pipeline was not listening: in the last `length`, and in the course of its
  // last `length` of listening time.
  virtual Duration unheard_in(Duration /*length*/) const { return 0; }
  virtual Duration unheard_over(Duration /*length*/) const { return 0; }

  // A step that emits many records in one call opens an Arena::Scope for each.
  Arena& arena() const { return arena_; }

  bool reached(const Due& due) const {
    return due.clock <= clocks.clock || due.data <= clocks.data || due.steady <= now.steady ||
           due.listening <= listening - (rank == Rank::kBefore ? 1 : 0);
  }

 protected:
  explicit Context(Arena& arena) : arena_(arena) {}
  ~Context() = default;

 private:
  Arena& arena_;
};

class Alarm;
class SwitchState;

// One key's part of a step. The step outlives it.
class StepState {
 public:
  StepState() = default;
  StepState(const StepState&) = delete;
  StepState& operator=(const StepState&) = delete;
  virtual ~StepState() = default;

  // Whatever was due by `context.clocks` has been done. An unordered step may get a record from
  // either side of its clock. An ordered one gets it with `clocks.clock` at the record's moment, or
  // as near to it as the records already handled allow.
  virtual void take(Record& record, Context& context) = 0;

  // For an ordered step: a record has arrived, and `take` will get it now or once its time has
  // come.
  virtual void foresee(const Record& /*record*/, Context& /*context*/) {}

  // A record is about to come: asks the processor for the memory that it will change.
  virtual void prefetch() const {}

  // Asked after every call, so it must be cheap. It may be too early, but never too late.
  virtual Due due() const { return {}; }
  // Does all that is due, emitting in time order, so that `due` is no longer reached. When nothing
  // is really due it changes no later output.
  virtual void advance(Context& /*context*/) {}

  // For a step that is refreshed. Says whether its state has changed.
  virtual bool refresh(const Cause& /*cause*/, Context& /*context*/) { return false; }
  // For a step in the reach of such a one: does to a kept record what it would do at `time`, but
  // drops nothing and learns nothing. A step that only filters does nothing.
  virtual void rework(Record& /*record*/, Time /*time*/, Arena& /*arena*/) {}
  // When the passing of time next changes what `rework` does, after `time`.
  virtual expr::Change next_change(Time /*time*/) const { return {}; }

  // The key is about to be forgotten or reloaded: hands on the notices that it is delaying.
  virtual void release_notices(Context& /*context*/) {}

  // The wall clock, which this key runs on, was stepped by `step`; `context` is from just before.
  // Waits keep their length, and open windows keep their bounds.
  virtual void shift(Duration /*step*/, Context& /*context*/) {}
  // How far the clock must go for the last record waiting in a reorder buffer. When the input ends
  // the engine goes there first.
  virtual Moment last_waiting() const { return Moment::dawn(); }
  // The input has ended, and held values end at `end`. Returns how far both clocks must still go
  // for the step to give up what it holds; the engine takes them there through each `due`. Gateway
  // time stands still from now on, so nothing may wait for it.
  virtual Moment finish(Time /*end*/, Context& /*context*/) { return Moment::dawn(); }
  // Until when, on the key's clock, `ttl` must spare the key.
  virtual Moment held_until() const { return Moment::dawn(); }

  // A new state that restores what was saved behaves exactly as the saved one would have.
  virtual void save(PieceWriter& /*pieces*/) const {}
  virtual void restore(PieceReader& /*pieces*/, Context& /*context*/) {}
  // An estimate that is cheap, and depends on the content alone, not on spare capacity.
  virtual std::size_t bytes() const = 0;
  // For `weir state`: writes members into an object that is open.
  virtual void describe(JsonWriter& /*json*/, Context& /*context*/) const {}
  // For `weir query`: emits each window that is next to close, as a partial result. Changes
  // nothing.
  virtual void preview(Context& /*context*/) {}
  // The state of the nth alert, if this is an alert step.
  virtual Alarm* alarm(std::size_t /*index*/) { return nullptr; }
  // The same for reading, which may take less memory. Good until the next call to any of the
  // step's states.
  virtual const Alarm* look_at_alarm(std::size_t index) { return alarm(index); }
  virtual SwitchState* as_switch() { return nullptr; }
  // For an aggregate that may share its windows. A wrapper forwards neither, so it shares none.
  virtual window::SharedSlicer* shared_windows() { return nullptr; }
  virtual void stop_sharing(Context& /*context*/) {}
};

// What an ordered step is told of a record older than one that it has handled.
enum class Times : std::uint8_t {
  kNeverFall,       // That it is of the latest time.
  kFallAfterGuess,  // Likewise, but a guessed time does not count as the latest.
  kOwn,             // Its own time.
};

struct Traits {
  bool ordered = false;  // Gets its records in time order, through a reorder buffer.
  Flags reads = 0;       // The kinds of provisional record that it gets; others are withheld.
  Times times = Times::kNeverFall;
  bool delays_notices = false;  // It hands each on unchanged, but perhaps later.
};

class Step {
 public:
  Step() = default;
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  virtual Traits traits() const = 0;
  virtual std::unique_ptr<StepState> make_state() const = 0;
  // Every piece that a state of this step may save.
  virtual void list_pieces(std::vector<PieceName>& names) const = 0;
};

}  // namespace weir::steps
