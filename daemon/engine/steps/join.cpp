// The step `join`: pairs a key's records with those of another input, by their own times.
#include "steps/join_side.h"
#include "steps/make_step.h"

namespace weir::steps {
namespace {

class JoinState final : public StepState {
 public:
  JoinState(const plan::Join& plan, const Layout& layout, Duration lag)
      : plan_(plan), layout_(layout), lag_(lag) {}

  void take(Record& record, Context& context) override {
    const bool is_other = record.header.input == plan_.input;
    if (!record.header.has(kBadTime | kAlertOnly)) {
      Time& newest = is_other ? others_newest_ : own_newest_;
      newest = std::max(newest, record.header.time());
    }
    if (is_other) {
      note_lag(record.header, context.clocks.clock);
      take_other(record, context);
    } else {
      take_own(record, context);
    }
    expire(context.clocks.clock);
  }

  Due due() const override {
    Due due{.clock = first_debt()};
    if (!own_.entries().empty()) {
      due.clock = std::min(due.clock, end_of(own_.entries().front(), wait() + lag_));
    }
    if (!others_.entries().empty()) {
      due.clock = std::min(due.clock, end_of(others_.entries().front(), reach() + lag_));
    }
    return due;
  }

  void advance(Context& context) override {
    for (Moment leaves = first_debt(); leaves <= context.clocks.clock; leaves = first_debt()) {
      const Arena::Scope scope(context.arena());
      const Record unmatched = own_.first_owed()->record.view(context.arena());
      own_.settle_first_owed();
      emit(unmatched, Value(), leaves, context);
    }
    expire(context.clocks.clock);
  }

  void shift(Duration step, Context& /*context*/) override {
    own_.shift(step);
    others_.shift(step);
    own_newest_ += step;
    others_newest_ += step;
    last_output_ = last_output_.shifted(step);
  }

  Moment finish(Time /*end*/, Context& /*context*/) override {
    Moment last = Moment::dawn();
    for (const JoinSide::Entry& entry : own_.entries()) {
      last = entry.owed ? end_of(entry, patience()) : last;
    }
    return last;
  }

  Moment held_until() const override {
    return own_.entries().empty() && others_.entries().empty() ? Moment::dawn() : Moment::never();
  }

  void save(PieceWriter& pieces) const override {
    pieces.piece(plan_.meaning, [&](ByteWriter& out) {
      out.moment(last_output_);
      out.i64(own_newest_);
      out.i64(others_newest_);
      for (const JoinSide* side : {&own_, &others_}) {
        out.count(side->entries().size());
        for (const JoinSide::Entry& entry : side->entries()) {
          out.flag(entry.owed);
          entry.record.save(out, layout_);
        }
      }
    });
    if (last_lag_ != 0) {
      pieces.piece(plan_.meaning.with("lag"), [&](ByteWriter& out) {
        out.i64(last_lag_);
        out.i64(others_lag_);
      });
    }
  }

  void restore(PieceReader& pieces, Context& context) override {
    pieces.piece(plan_.meaning, [&](ByteReader& in) {
      last_output_ = in.moment();
      own_newest_ = std::min(in.time(), kLastTime);
      others_newest_ = std::min(in.time(), kLastTime);
      read_side(in, own_, context.arena());
      read_side(in, others_, context.arena());
    });
    pieces.piece(plan_.meaning.with("lag"), [&](ByteReader& in) {
      last_lag_ = std::clamp<Duration>(in.time(), 0, lag_);
      others_lag_ = std::clamp<Duration>(in.time(), 0, last_lag_);
    });
  }

  std::size_t bytes() const override { return sizeof(*this) + own_.bytes() + others_.bytes(); }

  void describe(JsonWriter& json, Context& /*context*/) const override {
    json.key("records_kept").integer(std::ssize(own_.entries()));
    json.key("partners_kept").integer(std::ssize(others_.entries()));
  }

 private:
  static Moment end_of(const JoinSide::Entry& entry, Duration reach) {
    return Moment::after(entry.time() + reach);
  }

  // How long after its own time a record may yet find a partner.
  Duration wait() const { return std::max<Duration>(plan_.after, 0); }

  // How long after its own time a record of the other side can be a partner.
  Duration reach() const { return plan_.latest ? *plan_.latest - 1 + others_lag_ : plan_.before; }

  // How long after its own time a record counts as unmatched. The key's clock may have stood still
  // for `idle` when the lag was measured, hence the margin.
  Duration patience() const {
    constexpr Duration kMargin = 5 * kSecond;
    return wait() + std::min(others_lag_ + std::min(others_lag_, kMargin), lag_);
  }

  // Two records in a row that come behind the key's clock show that their own clock is slow. One
  // alone was only delayed, and nobody waits for a side that is more than `lag_` behind.
  void note_lag(const RecordHeader& other, Moment clock) {
    if ((!plan_.latest && !plan_.keeps_unmatched) || !clock.finite() ||
        other.has(kBadTime | kAlertOnly | kRetained)) {
      return;
    }
    const Duration behind = clock.time() - other.time();
    const Duration lag = behind > 0 && behind <= lag_ ? behind : 0;
    others_lag_ = std::min(lag, last_lag_);
    last_lag_ = lag;
  }

  Moment first_debt() const {
    const JoinSide::Entry* owed = own_.first_owed();
    return owed == nullptr ? Moment::never() : end_of(*owed, patience());
  }

  void take_own(const Record& record, Context& context) {
    const Time time = record.header.time();
    bool matched = false;
    for (const JoinSide::Entry& other :
         others_.between(time - reach(), plan_.latest ? kNever : time + plan_.after)) {
      const Arena::Scope scope(context.arena());
      matched = pair(record, other.record.view(context.arena()), context) || matched;
    }
    // An alert-only result cannot wait, and an alert after the join may need it to clear.
    const bool is_alert_only = record.header.has(kAlertOnly);
    if (!plan_.latest && !is_alert_only) {
      own_.add(record, plan_.keeps_unmatched && !matched);
    } else if (!matched && (plan_.keeps_unmatched || is_alert_only)) {
      emit(record, Value(), record.header.moment, context);
    }
  }

  void take_other(const Record& other, Context& context) {
    const Time time = other.header.time();
    for (JoinSide::Entry& own : own_.between(time - plan_.after, time + plan_.before)) {
      const Arena::Scope scope(context.arena());
      own.owed = !pair(own.record.view(context.arena()), other, context) && own.owed;
    }
    while (plan_.latest && !others_.entries().empty()) {
      others_.remove_first();
    }
    others_.add(other, false);
  }

  // Says whether `where` accepts the pair.
  bool pair(const Record& own, const Record& other, Context& context) {
    const Value partner = other.slots[plan_.slot];
    own.slots[plan_.slot] = partner;
    const bool accepted =
        !plan_.where || plan_.where->test({own, context.arena()}) == expr::Truth::kTrue;
    own.slots[plan_.slot] = Value();
    if (accepted) {
      emit(own, partner, std::max(own.header.moment, other.header.moment), context);
    }
    return accepted;
  }

  void emit(const Record& own, Value partner, Moment moment, Context& context) {
    const RecordHeader& header = own.header;
    if (!header.has(kBadTime | kAlertOnly)) {
      last_output_ = moment = std::max(last_output_, moment);
    }
    Record joined = context.make_record(moment, header.flags, own.slots.size());
    joined.header.arrival = header.arrival;
    joined.header.input = header.input;
    joined.topic = own.topic;
    joined.source = own.source;
    joined.rest = own.rest;
    std::ranges::copy(own.slots, joined.slots.begin());
    joined.slots[plan_.slot] = partner;
    context.emit(joined);
  }

  void expire(Moment clock) {
    const auto expire_side = [&](JoinSide& side, Duration reach, Time newest_across) {
      while (!side.entries().empty()) {
        const JoinSide::Entry& first = side.entries().front();
        if (first.owed ||
            (newest_across <= first.time() + reach && clock < end_of(first, reach + lag_))) {
          return;
        }
        side.remove_first();
      }
    };
    expire_side(own_, wait(), others_newest_);
    expire_side(others_, reach(), own_newest_);
  }

  void read_side(ByteReader& in, JoinSide& side, Arena& arena) {
    KeptRecord record;
    for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
      const Arena::Scope scope(arena);
      const bool owed = in.flag() && plan_.keeps_unmatched && &side == &own_;
      record.restore(in, layout_, arena);
      if (record.empty() || record.header().input > plan_.input) {
        in.fail();
      } else {
        side.add(record.view(arena), owed);
      }
    }
  }

  const plan::Join& plan_;
  const Layout& layout_;
  Duration lag_;
  JoinSide own_;
  JoinSide others_;
  Time own_newest_ = kFirstTime;
  Time others_newest_ = kFirstTime;
  Duration last_lag_ = 0;    // Of the other side's last record.
  Duration others_lag_ = 0;  // The lesser of its last two.
  Moment last_output_ = Moment::dawn();
};

class JoinStep final : public Step {
 public:
  JoinStep(const plan::Join& plan, const Layout& layout, Duration lag)
      : plan_(plan), layout_(layout), lag_(lag) {}

  Traits traits() const override {
    return {.ordered = true, .reads = kAlertOnly | kFilteredOut, .times = Times::kOwn};
  }
  std::unique_ptr<StepState> make_state() const override {
    return std::make_unique<JoinState>(plan_, layout_, lag_);
  }
  void list_pieces(std::vector<PieceName>& names) const override {
    names.push_back({plan_.meaning, "join with " + plan_.name});
  }

 private:
  const plan::Join& plan_;
  const Layout& layout_;
  Duration lag_;
};

}  // namespace

std::unique_ptr<Step> make_step(const plan::Join& plan, const Surroundings& around) {
  // A record is kept until the other side has passed its reach. A silent side may only be lagging,
  // so the record is then kept for a minute longer, or for as long as the clocks may differ.
  const Duration skew = around.pipeline.device_time ? around.pipeline.max_skew : 0;
  return std::make_unique<JoinStep>(plan, around.input, std::max(skew, kMinute));
}

}  // namespace weir::steps
