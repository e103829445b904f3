// The step `throttle`: passes a record, then none until the interval after it. A notice is not
// dropped, since the last one says how things stand: each alarm's latest waits for that moment.
// So does a switch's latest command.
#include <algorithm>
#include <utility>
#include <vector>

#include "steps/kept_record.h"
#include "steps/make_step.h"

namespace weir::steps {
namespace {

class Throttle final : public Step {
 public:
  Throttle(const plan::Throttle& plan, const Layout& input)
      : plan_(plan), input_(input), piece_(plan.meaning.with("throttle")) {}

  Traits traits() const override {
    return {.ordered = true,
            .reads = kAlertOnly | kFilteredOut,
            .times = Times::kFallAfterGuess,
            .delays_notices = plan_.of_notices};
  }
  std::unique_ptr<StepState> make_state() const override;
  void list_pieces(std::vector<PieceName>& names) const override {
    names.push_back({piece_, "throttle"});
  }

 private:
  class State;

  const plan::Throttle& plan_;
  const Layout& input_;
  Fingerprint piece_;
};

class Throttle::State final : public StepState {
 public:
  explicit State(const Throttle& step) : step_(step) {}

  void take(Record& record, Context& context) override {
    // Without these, an alert after this step could never clear.
    if (record.header.has(kAlertOnly)) {
      context.emit(record);
      return;
    }
    // Time goes back only after a guess, which must not shut out the device's real times.
    const Time time = record.header.time();
    if (passed_ == kNever || time < passed_ || time >= opens_at()) {
      release(time, context);
      context.emit(record);
    } else if (record.header.has(kNotice | kCommand)) {
      delay(record, context);
    }
  }

  Due due() const override {
    return {.clock = delayed_.empty() ? Moment::never() : Moment::at(opens_at())};
  }
  void advance(Context& context) override {
    if (context.reached(due())) {
      release(opens_at(), context);
    }
  }
  void release_notices(Context& context) override {
    if (!delayed_.empty()) {
      release(std::max(passed_, context.clocks.clock.time()), context);
    }
  }
  Moment finish(Time /*end*/, Context& /*context*/) override {
    return delayed_.empty() ? Moment::dawn() : due().clock;
  }
  Moment held_until() const override { return delayed_.empty() ? Moment::dawn() : Moment::never(); }

  void shift(Duration step, Context& /*context*/) override {
    passed_ = shifted(passed_, step);
    for (KeptRecord& notice : delayed_) {
      notice.shift(step);
    }
  }

  void save(PieceWriter& pieces) const override {
    pieces.piece(step_.piece_, [&](ByteWriter& out) { out.i64(passed_); });
    if (!delayed_.empty()) {
      pieces.piece(step_.piece_.with("delayed"), [&](ByteWriter& out) {
        out.count(delayed_.size());
        for (const KeptRecord& notice : delayed_) {
          notice.save(out, step_.input_);
        }
      });
    }
  }

  void restore(PieceReader& pieces, Context& context) override {
    pieces.piece(step_.piece_, [&](ByteReader& in) { passed_ = in.time(); });
    pieces.piece(step_.piece_.with("delayed"), [&](ByteReader& in) {
      for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
        delayed_.emplace_back().restore(in, step_.input_, context.arena());
        if (delayed_.back().empty() || passed_ == kNever) {
          in.fail();
        }
      }
    });
  }

  std::size_t bytes() const override {
    std::size_t total = sizeof(*this);
    for (const KeptRecord& notice : delayed_) {
      total += notice.bytes();
    }
    return total;
  }

  void describe(JsonWriter& json, Context& /*context*/) const override {
    if (passed_ != kNever) {
      json.key("opens_at").time(opens_at());
    }
    if (!delayed_.empty()) {
      json.key("notices_delayed").integer(std::ssize(delayed_));
    }
  }

 private:
  Time opens_at() const { return passed_ + step_.plan_.interval; }

  void delay(Record& notice, Context& context) {
    // With this many waiting, they all go early.
    constexpr std::size_t kMostDelayed = 256;
    const std::vector<Slot>& alarm = step_.plan_.alarm;
    std::erase_if(delayed_, [&](const KeptRecord& kept) {
      const Arena::Scope scope(context.arena());
      const Record earlier = kept.view(context.arena());
      return !alarm.empty() && std::ranges::all_of(alarm, [&](Slot slot) {
        return earlier.slots[slot].present() == notice.slots[slot].present();
      });
    });
    delayed_.emplace_back().assign(notice);
    if (delayed_.size() == kMostDelayed) {
      release(notice.header.time(), context);
    }
  }

  // Starts an interval at `time`, and hands on what has waited for that.
  void release(Time time, Context& context) {
    passed_ = time;
    for (const KeptRecord& kept : std::exchange(delayed_, {})) {
      const Arena::Scope scope(context.arena());
      Record notice = kept.view(context.arena());
      notice.header.moment = Moment::at(time);
      context.emit(notice);
    }
  }

  const Throttle& step_;
  Time passed_ = kNever;
  std::vector<KeptRecord> delayed_;  // Oldest first.
};

std::unique_ptr<StepState> Throttle::make_state() const { return std::make_unique<State>(*this); }

}  // namespace

std::unique_ptr<Step> make_step(const plan::Throttle& plan, const Surroundings& around) {
  return std::make_unique<Throttle>(plan, around.input);
}

}  // namespace weir::steps
