#include "steps/ordered.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <utility>

#include "steps/kept_record.h"

namespace weir::steps {
namespace {

// A heap of records, earliest first. Those taken out stay behind it, to lend their storage again.
class WaitingRecords {
 public:
  std::span<const KeptRecord> records() const { return {records_.data(), size_}; }
  std::size_t bytes() const { return bytes_; }

  void push(const Record& record) {
    if (size_ == records_.size()) {
      records_.emplace_back();
    }
    records_[size_].assign(record);
    bytes_ += records_[size_++].bytes();
    std::ranges::push_heap(heap(), is_later);
  }

  // The result is good until the next call.
  const KeptRecord& pop() {
    constexpr std::size_t kSpareRecords = 8;
    if (records_.size() > (2 * size_) + kSpareRecords) {
      records_.resize(size_);
      records_.shrink_to_fit();
    }
    std::ranges::pop_heap(heap(), is_later);
    bytes_ -= records_[--size_].bytes();
    return records_[size_];
  }

  void release_popped() { records_[size_].release_if_large(); }

  void shift(Duration step) {
    for (KeptRecord& record : heap()) {
      record.shift(step);
    }
  }

 private:
  static bool is_later(const KeptRecord& left, const KeptRecord& right) {
    return std::pair(left.header().moment, left.header().sequence) >
           std::pair(right.header().moment, right.header().sequence);
  }

  std::span<KeptRecord> heap() { return {records_.data(), size_}; }

  std::vector<KeptRecord> records_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

class OrderedStep final : public Step {
 public:
  OrderedStep(std::unique_ptr<Step> inner, const Ordering& ordering)
      : inner_(std::move(inner)), traits_(inner_->traits()), ordering_(ordering) {}

  Traits traits() const override { return traits_; }
  std::unique_ptr<StepState> make_state() const override;
  void list_pieces(std::vector<PieceName>& names) const override { inner_->list_pieces(names); }

  class State;

 private:
  std::unique_ptr<Step> inner_;
  Traits traits_;
  Ordering ordering_;
};

class OrderedStep::State final : public StepState {
 public:
  explicit State(const OrderedStep& step)
      : step_(step),
        inner_(step.inner_->make_state()),
        handled_(step.ordering_.inputs, Moment::dawn()) {}

  void take(Record& record, Context& context) override {
    if (!is_late(record.header)) {
      inner_->foresee(record, context);
    }
    if (position_of(record.header.moment) <= context.clocks.clock) {
      hand_over(record, context);
    } else {
      hold(record);
    }
  }

  Due due() const override {
    Due due = inner_->due();
    due.clock = std::min(due.clock, first_waiting());
    return due;
  }

  void advance(Context& context) override {
    const Clocks clocks = context.clocks;
    for (Moment next = first_waiting(); next <= clocks.clock; next = first_waiting()) {
      const Arena::Scope scope(context.arena());
      context.clocks = {next, std::min(clocks.data, next)};
      advance_inner(context);
      Record record = waiting_->pop().view(context.arena());
      hand_over(record, context);
      waiting_->release_popped();
    }
    context.clocks = clocks;
    advance_inner(context);
  }

  void shift(Duration step, Context& context) override {
    inner_->shift(step, context);
    for (Moment& handled : handled_) {
      handled = handled.shifted(step);
    }
    latest_ = latest_.shifted(step);
    if (waiting_) {
      waiting_->shift(step);
    }
  }

  Moment last_waiting() const override {
    Moment last = Moment::dawn();
    for (const KeptRecord& record : waiting()) {
      last = std::max(last, position_of(record.header().moment));
    }
    return last;
  }

  Moment finish(Time end, Context& context) override { return inner_->finish(end, context); }
  Moment held_until() const override {
    return waiting().empty() ? inner_->held_until() : Moment::never();
  }

  void save(PieceWriter& pieces) const override {
    inner_->save(pieces);
    pieces.piece(step_.ordering_.piece, [&](ByteWriter& out) {
      out.moment(latest_);
      out.count(handled_.size());
      for (const Moment handled : handled_) {
        out.moment(handled);
      }
      out.count(waiting().size());
      for (const KeptRecord& record : waiting()) {
        record.save(out, step_.ordering_.layout);
      }
    });
  }

  void restore(PieceReader& pieces, Context& context) override {
    inner_->restore(pieces, context);
    pieces.piece(step_.ordering_.piece, [&](ByteReader& in) { read(in, context.arena()); });
  }

  std::size_t bytes() const override {
    return sizeof(*this) + inner_->bytes() + (waiting_ ? waiting_->bytes() : 0);
  }

  void describe(JsonWriter& json, Context& context) const override {
    inner_->describe(json, context);
    if (!waiting().empty()) {
      json.key("records_waiting").integer(static_cast<std::int64_t>(waiting().size()));
    }
  }

  bool refresh(const Cause& cause, Context& context) override {
    return inner_->refresh(cause, context);
  }
  void rework(Record& record, Time time, Arena& arena) override {
    inner_->rework(record, time, arena);
  }
  expr::Change next_change(Time time) const override { return inner_->next_change(time); }
  void release_notices(Context& context) override { inner_->release_notices(context); }
  void preview(Context& context) override { inner_->preview(context); }
  Alarm* alarm(std::size_t index) override { return inner_->alarm(index); }
  SwitchState* as_switch() override { return inner_->as_switch(); }

  std::optional<Moment> last_in_order() const {
    return waiting().empty() && handled_.front() == latest_ ? std::optional(latest_) : std::nullopt;
  }
  void set_last_in_order(Moment moment) { handled_.front() = latest_ = moment; }

 private:
  std::span<const KeptRecord> waiting() const {
    return waiting_ ? waiting_->records() : std::span<const KeptRecord>();
  }

  Moment first_waiting() const {
    return waiting().empty() ? Moment::never() : position_of(waiting().front().header().moment);
  }

  void hold(const Record& record) {
    if (!waiting_) {
      waiting_ = std::make_unique<WaitingRecords>();
    }
    waiting_->push(record);
  }

  void advance_inner(Context& context) {
    if (context.reached(inner_->due())) {
      inner_->advance(context);
    }
  }

  // A step that reads revisions has its own rules for old results.
  bool keeps_order_of(const RecordHeader& header) const {
    const bool reads_old_results = (step_.traits_.reads & kRevision) != 0;
    return !header.has(kProvisional) && !(reads_old_results && header.has(kResult));
  }

  bool is_late(const RecordHeader& header) const {
    return header.moment < handled_[header.input] && !header.has(kBadTime | kOvertaken) &&
           keeps_order_of(header);
  }

  void hand_over(Record& record, Context& context) {
    RecordHeader& header = record.header;
    if (is_late(header)) {
      context.drop(Drop::kLate, record);
      return;
    }
    if (keeps_order_of(header)) {
      const bool guessed = header.has(kBadTime);
      if (!guessed) {
        if (header.moment < latest_) [[unlikely]] {
          correct_first_guess(header.time(), context);
        }
        handled_[header.input] = std::max(handled_[header.input], header.moment);
      }
      const Times times = step_.traits_.times;
      header.moment = std::max(header.moment, latest_);
      if (times == Times::kNeverFall || (times == Times::kFallAfterGuess && !guessed)) {
        latest_ = header.moment;
      }
    }
    inner_->take(record, context);
  }

  // A step that has had only guesses, from the gateway's clock, would stand still for as long as
  // the device's is behind. So the first real time counts as a step of the clock.
  void correct_first_guess(Time time, Context& context) {
    constexpr Duration kHarmless = kMinute;
    const Duration step = time - latest_.time();
    if (-step <= kHarmless || std::ranges::any_of(handled_, &Moment::finite)) {
      return;
    }
    const Clocks clocks = std::exchange(context.clocks, {.clock = latest_});
    inner_->shift(step, context);
    context.clocks = clocks;
    latest_ = Moment::dawn();
  }

  void read(ByteReader& in, Arena& arena) {
    latest_ = in.moment();
    if (in.count() != handled_.size()) {
      in.fail();
    }
    for (Moment& handled : handled_) {
      handled = in.moment();
    }
    KeptRecord record;
    for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
      const Arena::Scope scope(arena);
      record.restore(in, step_.ordering_.layout, arena);
      if (record.empty() || record.header().input >= handled_.size()) {
        in.fail();
      } else {
        hold(record.view(arena));
      }
    }
  }

  const OrderedStep& step_;
  std::unique_ptr<StepState> inner_;
  std::unique_ptr<WaitingRecords> waiting_;
  absl::InlinedVector<Moment, 1> handled_;  // The last believed record of each input.
  Moment latest_ = Moment::dawn();          // An older record is handled as of this moment.
};

std::unique_ptr<StepState> OrderedStep::make_state() const {
  return std::make_unique<State>(*this);
}

}  // namespace

std::unique_ptr<Step> make_ordered(std::unique_ptr<Step> step, const Ordering& ordering) {
  return std::make_unique<OrderedStep>(std::move(step), ordering);
}

std::optional<Moment> last_in_order(const StepState& state) {
  return static_cast<const OrderedStep::State&>(state).last_in_order();
}

void set_last_in_order(StepState& state, Moment moment) {
  static_cast<OrderedStep::State&>(state).set_last_in_order(moment);
}

}  // namespace weir::steps
