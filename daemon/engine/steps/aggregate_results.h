// Where a slicer's results go: on to the next step as records, or to a person as JSON.
#pragma once

#include "expr/memory.h"
#include "plan/aggregate_program.h"
#include "steps/step.h"
#include "window/caller.h"

namespace weir::steps {

class StepCaller : public window::Caller {
 protected:
  StepCaller(window::Workspace& room, const Context& context) : Caller(room, context.arena()) {
    clock = context.clocks.clock;
    data = context.clocks.data;
    steady = context.now.steady;
  }
  ~StepCaller() = default;
};

class ResultEmitter final : public StepCaller {
 public:
  // `record` is the one being taken, if any.
  ResultEmitter(const plan::AggregateProgram& program, window::Workspace& room, Context& context,
                expr::Memory& memory, const Record* record)
      : StepCaller(room, context),
        program_(program),
        context_(context),
        memory_(memory),
        record_(record) {}

  void emit(const window::WindowResult& result) override;

 private:
  Record begin_record(const window::WindowResult& result) const;
  void write_frame(const plan::AggregateProgram::Frame& frame, const window::WindowResult& result,
                   Record& record) const;

  const plan::AggregateProgram& program_;
  Context& context_;
  expr::Memory& memory_;
  const Record* record_;
};

// Hands on open windows as partial results.
class WindowPreviewer final : public StepCaller {
 public:
  WindowPreviewer(window::Workspace& room, const Context& context, ResultEmitter& results)
      : StepCaller(room, context), results_(results) {}

  void emit(const window::WindowResult& result) override;

 private:
  ResultEmitter& results_;
};

// Writes an object for each result into a list that is open.
class WindowDescriber final : public StepCaller {
 public:
  WindowDescriber(const plan::AggregateProgram& program, window::Workspace& room,
                  const Context& context, JsonWriter& json)
      : StepCaller(room, context), program_(program), json_(json) {}

  void emit(const window::WindowResult& result) override;

 private:
  const plan::AggregateProgram& program_;
  JsonWriter& json_;
};

}  // namespace weir::steps
