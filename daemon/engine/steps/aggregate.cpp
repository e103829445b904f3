// The step `aggregate`: feeds a key's records to its windows, and turns their results into records.
#include <algorithm>
#include <vector>

#include "expr/memory.h"
#include "plan/aggregate_program.h"
#include "steps/aggregate_results.h"
#include "steps/make_step.h"
#include "window/slicer.h"

namespace weir::steps {
namespace {

class AggregateStep final : public Step {
 public:
  explicit AggregateStep(const plan::AggregateProgram& program)
      : program_(program),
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
  std::vector<Copy> copies_;
  std::vector<Formula> formulas_;
  std::vector<Formula> filters_;
  // Scratch for one call, which all keys share.
  mutable window::Workspace workspace_;
  mutable std::vector<Value> arguments_;
};

class AggregateState final : public StepState {
 public:
  explicit AggregateState(const AggregateStep& step)
      : step_(step),
        input_memory_(step.program().input_memory),
        slicer_(*step.program().design),
        result_memory_(step.program().result_memory) {}

  void take(Record& record, Context& context) override {
    // An earlier window made it to let an alert clear.
    if (record.header.has(kAlertOnly)) [[unlikely]] {
      context.emit(record);
      return;
    }
    const window::Input input{
        .moment = record.header.moment,
        .arguments = step_.arguments_of({record, context.arena(), &input_memory_}),
        .believed = !record.header.has(kBadTime)};
    if (context.abstain) [[unlikely]] {
      context.abstain = false;
      step_.withhold_kept_arguments();
    }
    if (slicer_.take_quickly(input)) [[likely]] {
      return;
    }
    ResultEmitter caller = emitter(context, &record);
    const window::Admission admission = slicer_.take(input, caller);
    if (admission == window::Admission::kLate || admission == window::Admission::kPartlyLate) {
      context.drop(admission == window::Admission::kLate ? Drop::kLate : Drop::kPartlyLate, record);
    }
  }

  Due due() const override {
    const window::Deadline& due = slicer_.due();
    return {.clock = due.clock, .data = due.data, .steady = due.steady};
  }

  void advance(Context& context) override {
    ResultEmitter caller = emitter(context);
    slicer_.advance(caller);
  }

  void shift(Duration step, Context& context) override {
    ResultEmitter caller = emitter(context);
    slicer_.shift(step, caller);
    input_memory_.shift(step);
    result_memory_.shift(step);
  }

  Moment finish(Time end, Context& context) override {
    ResultEmitter caller = emitter(context);
    return slicer_.finish(end, caller);
  }

  Moment held_until() const override {
    return std::max(
        {slicer_.held_until(), input_memory_.held_until(), result_memory_.held_until()});
  }

  void save(PieceWriter& pieces) const override {
    const plan::AggregateProgram& program = step_.program();
    pieces.piece(program.slices.fingerprint, [&](ByteWriter& out) { slicer_.save(out); });
    for (std::size_t i = 0; i < program.columns.size(); ++i) {
      pieces.piece(program.columns[i].piece.fingerprint,
                   [&](ByteWriter& out) { slicer_.save_column(i, out); });
    }
    input_memory_.save(pieces);
    result_memory_.save(pieces);
  }

  void restore(PieceReader& pieces, Context& context) override {
    const plan::AggregateProgram& program = step_.program();
    input_memory_.restore(pieces);
    result_memory_.restore(pieces);
    if (!pieces.piece(program.slices.fingerprint, [&](ByteReader& in) { slicer_.restore(in); })) {
      return;
    }
    ResultEmitter caller = emitter(context);
    for (std::size_t i = 0; i < program.columns.size() && pieces.ok(); ++i) {
      if (!pieces.piece(program.columns[i].piece.fingerprint,
                        [&](ByteReader& in) { slicer_.restore_column(i, in); })) {
        slicer_.start_column(i, caller);
      }
    }
    if (pieces.ok()) {
      slicer_.restored(caller);
    }
  }

  std::size_t bytes() const override {
    return sizeof(*this) + slicer_.bytes() + input_memory_.bytes() + result_memory_.bytes();
  }

  void describe(JsonWriter& json, Context& context) const override {
    json.key("slices").integer(slicer_.slice_count());
    json.key("windows").begin_list();
    WindowDescriber caller(step_.program(), step_.workspace(), context, json);
    slicer_.show(caller);
    json.end_list();
    input_memory_.describe(json);
    result_memory_.describe(json);
  }

  void preview(Context& context) override {
    ResultEmitter results = emitter(context);
    WindowPreviewer caller(step_.workspace(), context, results);
    slicer_.show(caller);
  }

 private:
  ResultEmitter emitter(Context& context, const Record* record = nullptr) {
    return {step_.program(), step_.workspace(), context, result_memory_, record};
  }

  const AggregateStep& step_;
  expr::Memory input_memory_;
  window::Slicer slicer_;
  expr::Memory result_memory_;
};

std::unique_ptr<StepState> AggregateStep::make_state() const {
  return std::make_unique<AggregateState>(*this);
}

}  // namespace

std::unique_ptr<Step> make_step(const plan::Aggregate& plan, const Surroundings& /*around*/) {
  return std::make_unique<AggregateStep>(*plan.program);
}

}  // namespace weir::steps
