// The step `aggregate`: feeds a key's records to its windows, and turns their results into records.
#include <algorithm>
#include <type_traits>
#include <vector>

#include "expr/memory.h"
#include "plan/aggregate_program.h"
#include "steps/aggregate_results.h"
#include "steps/make_step.h"
#include "window/parked_slicer.h"
#include "window/shared_slicer.h"

namespace weir::steps {
namespace {

// What the remembering functions keep, on either side of the aggregates.
struct Remembered {
  explicit Remembered(const plan::AggregateProgram& program)
      : input(program.input_memory), result(program.result_memory) {}

  expr::Memory input;
  expr::Memory result;
};

// The plain way for a key to hold its windows. The others are ParkedSlicer and SharedSlicer.
class OwnSlicer : public window::Slicer {
 public:
  using Slicer::Slicer;

  template <typename Use>
  void change(const Use& use) {
    use(*this);
  }
  template <typename Use>
  void read(const Use& use) const {
    use(*this);
  }
};

class AggregateStep final : public Step {
 public:
  AggregateStep(const plan::AggregateProgram& program, const Surroundings& around)
      : program_(program),
        is_shared_(around.shares_windows),
        // While a window waits for `delay`, the next one has a slice too.
        parks_(window::can_park(*program.design) && around.pipeline.delay == 0),
        lender_(*program.design),
        nothing_remembered_(program),
        workspace_(*program.design),
        arguments_(program.design->format().arguments() + program.conditions.size()) {
    std::size_t position = 0;
    for (const plan::AggregateProgram::Column& column : program.columns) {
      const std::size_t first = position;
      for (const expr::Expression& argument : column.arguments) {
        if (const std::optional<Value> constant = argument.as_constant();
            constant && !column.filter) {
          arguments_[position] = *constant;
        } else if (const std::optional<Slot> slot = argument.as_slot()) {
          copies_.push_back({*slot, position});
        } else {
          formulas_.push_back({&argument, position});
        }
        ++position;
      }
      if (column.filter) {
        filters_.push_back({&*column.filter, first});
      }
    }
    for (const expr::Expression& condition : program.conditions) {
      formulas_.push_back({&condition, position++});
    }
  }

  Traits traits() const override {
    return {.ordered = program_.design->options().ordered,
            .reads = program_.passes_records ? Flags{kAlertOnly} : Flags{}};
  }

  std::unique_ptr<StepState> make_state() const override;

  void list_pieces(std::vector<PieceName>& names) const override {
    names.push_back(program_.slices);
    for (const plan::AggregateProgram::Column& column : program_.columns) {
      names.push_back(column.piece);
    }
    program_.input_memory.list_pieces(names);
    program_.result_memory.list_pieces(names);
  }

  const plan::AggregateProgram& program() const { return program_; }
  window::Workspace& workspace() const { return workspace_; }
  bool remembers() const {
    return !program_.input_memory.empty() || !program_.result_memory.empty();
  }
  // Stands for every key's, unless the step remembers.
  Remembered& nothing_remembered() const { return nothing_remembered_; }

  // They last until the next call. Arguments are computed whatever the filter says, since
  // remembering functions see every record.
  const Value* arguments_of(const expr::Frame& frame) const {
    for (const Copy& copy : copies_) {
      arguments_[copy.position] = frame.record.slots[copy.slot];
    }
    for (const Formula& formula : formulas_) {
      arguments_[formula.position] = formula.expression->evaluate(frame);
    }
    for (const Formula& filter : filters_) {
      if (filter.expression->test(frame) != expr::Truth::kTrue) {
        arguments_[filter.position] = Value();
      }
    }
    return arguments_.data();
  }

  // Nulls those of the last arguments that an aggregate would need memory for. A constant stays,
  // since no later call would write it again.
  void withhold_kept_arguments() const {
    const std::span<const window::Column> columns = program_.design->format().columns();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].owns && !program_.columns[i].arguments.front().as_constant()) {
        arguments_[columns[i].first_argument] = Value();
      }
    }
  }

 private:
  struct Copy {
    Slot slot = 0;
    std::size_t position = 0;
  };

  struct Formula {
    const expr::Expression* expression = nullptr;
    std::size_t position = 0;
  };

  const plan::AggregateProgram& program_;
  bool is_shared_;
  bool parks_;
  mutable window::SlicerLender lender_;
  mutable Remembered nothing_remembered_;
  std::vector<Copy> copies_;
  std::vector<Formula> formulas_;
  std::vector<Formula> filters_;
  // Scratch for one call, which all keys share.
  mutable window::Workspace workspace_;
  mutable std::vector<Value> arguments_;
};

void save_windows(const window::Slicer& slicer, const plan::AggregateProgram& program,
                  PieceWriter& pieces) {
  pieces.piece(program.slices.fingerprint, [&](ByteWriter& out) { slicer.save(out); });
  for (std::size_t i = 0; i < program.columns.size(); ++i) {
    pieces.piece(program.columns[i].piece.fingerprint,
                 [&](ByteWriter& out) { slicer.save_column(i, out); });
  }
}

void restore_windows(window::Slicer& slicer, const plan::AggregateProgram& program,
                     PieceReader& pieces, window::Caller& caller) {
  if (!pieces.piece(program.slices.fingerprint, [&](ByteReader& in) { slicer.restore(in); })) {
    return;
  }
  for (std::size_t i = 0; i < program.columns.size() && pieces.ok(); ++i) {
    if (!pieces.piece(program.columns[i].piece.fingerprint,
                      [&](ByteReader& in) { slicer.restore_column(i, in); })) {
      slicer.start_column(i, caller);
    }
  }
  if (pieces.ok()) {
    slicer.restored(caller);
  }
}

template <typename Windows>
class AggregateState final : public StepState {
 public:
  AggregateState(const AggregateStep& step, auto& origin)
      : step_(step),
        remembered_(step.remembers() ? std::make_unique<Remembered>(step.program()) : nullptr),
        windows_(origin) {}

  void take(Record& record, Context& context) override {
    // An earlier window made it to let an alert clear.
    if (record.header.has(kAlertOnly)) [[unlikely]] {
      context.emit(record);
      return;
    }
    const window::Input input{
        .moment = record.header.moment,
        .arguments = step_.arguments_of({record, context.arena(), &remembered().input}),
        .believed = !record.header.has(kBadTime)};
    if (context.abstain) [[unlikely]] {
      context.abstain = false;
      step_.withhold_kept_arguments();
    }
    if constexpr (!kShared) {
      if (windows_.take_quickly(input)) [[likely]] {
        return;
      }
    }
    ResultEmitter caller = emitter(context, &record);
    const window::Admission admission = windows_.take(input, caller);
    if (admission == window::Admission::kLate || admission == window::Admission::kPartlyLate) {
      context.drop(admission == window::Admission::kLate ? Drop::kLate : Drop::kPartlyLate, record);
    }
  }

  void prefetch() const override {
    if constexpr (std::is_same_v<Windows, OwnSlicer>) {
      windows_.prefetch();
    }
  }

  Due due() const override {
    const window::Deadline& due = windows_.due();
    return {.clock = due.clock, .data = due.data, .steady = due.steady};
  }

  void advance(Context& context) override {
    ResultEmitter caller = emitter(context);
    windows_.advance(caller);
  }

  void shift(Duration step, Context& context) override {
    ResultEmitter caller = emitter(context);
    windows_.change([&](window::Slicer& slicer) { slicer.shift(step, caller); });
    remembered().input.shift(step);
    remembered().result.shift(step);
  }

  Moment finish(Time end, Context& context) override {
    ResultEmitter caller = emitter(context);
    Moment until;
    windows_.change([&](window::Slicer& slicer) { until = slicer.finish(end, caller); });
    return until;
  }

  Moment held_until() const override {
    Moment until;
    windows_.read([&](const window::Slicer& slicer) { until = slicer.held_until(); });
    return std::max({until, remembered().input.held_until(), remembered().result.held_until()});
  }

  void save(PieceWriter& pieces) const override {
    windows_.read(
        [&](const window::Slicer& slicer) { save_windows(slicer, step_.program(), pieces); });
    remembered().input.save(pieces);
    remembered().result.save(pieces);
  }

  void restore(PieceReader& pieces, Context& context) override {
    remembered().input.restore(pieces);
    remembered().result.restore(pieces);
    ResultEmitter caller = emitter(context);
    windows_.change(
        [&](window::Slicer& slicer) { restore_windows(slicer, step_.program(), pieces, caller); });
  }

  std::size_t bytes() const override {
    const std::size_t remembered =
        remembered_ ? remembered_->input.bytes() + remembered_->result.bytes() : 0;
    return sizeof(*this) + windows_.bytes() + remembered;
  }

  void describe(JsonWriter& json, Context& context) const override {
    WindowDescriber caller(step_.program(), step_.workspace(), context, json);
    windows_.read([&](const window::Slicer& slicer) {
      json.key("slices").integer(slicer.slice_count());
      json.key("windows").begin_list();
      slicer.show(caller);
      json.end_list();
    });
    remembered().input.describe(json);
    remembered().result.describe(json);
  }

  void preview(Context& context) override {
    ResultEmitter results = emitter(context);
    WindowPreviewer caller(step_.workspace(), context, results);
    windows_.read([&](const window::Slicer& slicer) { slicer.show(caller); });
  }

  window::SharedSlicer* shared_windows() override {
    if constexpr (kShared) {
      return &windows_;
    }
    return nullptr;
  }

  void stop_sharing([[maybe_unused]] Context& context) override {
    if constexpr (kShared) {
      ResultEmitter caller = emitter(context);
      windows_.leave(caller);
    }
  }

 private:
  static constexpr bool kShared = std::is_same_v<Windows, window::SharedSlicer>;

  Remembered& remembered() const { return remembered_ ? *remembered_ : step_.nothing_remembered(); }
  ResultEmitter emitter(Context& context, const Record* record = nullptr) {
    return {step_.program(), step_.workspace(), context, remembered().result, record};
  }

  const AggregateStep& step_;
  std::unique_ptr<Remembered> remembered_;
  Windows windows_;
};

std::unique_ptr<StepState> AggregateStep::make_state() const {
  // Room for a slice of one or two common aggregates, and for one of about six.
  constexpr std::size_t kNarrow = 40;
  constexpr std::size_t kWide = 104;
  const window::Design& design = *program_.design;
  if (is_shared_) {
    return std::make_unique<AggregateState<window::SharedSlicer>>(*this, design);
  }
  if (!parks_ || design.slice_bytes() > kWide) {
    return std::make_unique<AggregateState<OwnSlicer>>(*this, design);
  }
  if (design.slice_bytes() > kNarrow) {
    return std::make_unique<AggregateState<window::ParkedSlicer<kWide>>>(*this, lender_);
  }
  return std::make_unique<AggregateState<window::ParkedSlicer<kNarrow>>>(*this, lender_);
}

}  // namespace

std::unique_ptr<Step> make_step(const plan::Aggregate& plan, const Surroundings& around) {
  return std::make_unique<AggregateStep>(*plan.program, around);
}

}  // namespace weir::steps
