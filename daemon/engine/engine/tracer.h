// Watching the engine work. A tracer changes no output, and is told of any kind of step alike.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "engine/sink.h"
#include "expr/condition_listener.h"
#include "steps/step.h"

namespace weir::engine {

// One key at one step. The plan lives until the next reload, and the key until the call returns.
struct Spot {
  const plan::Pipeline& pipeline;
  std::span<const Value> key;
  std::size_t step = 0;
  Time now = 0;  // On the wall clock.
};

class Tracer {
 public:
  virtual ~Tracer() = default;

  // The engine is at work at this spot. The calls that take a Spot follow only a yes.
  virtual bool follows(const Spot& spot) = 0;

  virtual void arrived(const Spot& /*spot*/, const Record& /*record*/, const Layout& /*layout*/) {}
  // Behind any reorder buffer, so perhaps long after the record arrived.
  virtual void taking(const Spot& /*spot*/, const Record& /*record*/) {}
  // Something that the step depends on has changed with no record, and that makes a difference to
  // it. The record is a kept one, worked out again; its tests follow if a condition has turned.
  virtual void refreshed(const Spot& /*spot*/, std::string_view /*alert*/,
                         std::string_view /*cause*/, const Record& /*record*/) {}
  virtual void tested(const Spot& /*spot*/, const expr::Finding& /*finding*/) {}
  virtual void emitted(const Spot& /*spot*/, const Record& /*record*/) {}
  // The step is through with a record, or with what was due.
  virtual void rested(const Spot& /*spot*/, steps::StepState& /*state*/,
                      steps::Context& /*context*/) {}

  // These two come whatever the answer. From a pipeline, they concern the spot last asked about.
  // It is for the sink to call the second.
  virtual void dropped(std::string_view /*origin*/, Drop /*reason*/, std::string_view /*topic*/,
                       std::string_view /*cause*/, Time /*now*/) {}
  virtual void published(const Publication& /*publication*/) {}
  // A contact gets a message, by however many outputs. This too comes whatever the answer.
  virtual void notified(const LogEvent& /*event*/) {}
};

// For an engine whose work matters only to its tracer.
class TracingSink final : public Sink {
 public:
  explicit TracingSink(Tracer& tracer) : tracer_(tracer) {}

  void publish(const Publication& publication) override { tracer_.published(publication); }
  void warn(std::string_view /*message*/) override {}
  Tracer* tracer() override { return &tracer_; }

 private:
  Tracer& tracer_;
};

// The same step, telling `tracer` what it does. An engine with no tracer has no such wrappers.
std::unique_ptr<steps::Step> make_traced(std::unique_ptr<steps::Step> step,
                                         const plan::Pipeline& pipeline, std::size_t index,
                                         Tracer& tracer);

}  // namespace weir::engine
