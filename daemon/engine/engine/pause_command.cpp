#include "engine/pause_command.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

#include "base/text.h"
#include "engine/refresh.h"
#include "plan/search.h"
#include "steps/switch.h"

namespace weir::engine {
namespace {

void restart_waits(const std::vector<const AlertHandle*>& handles, const Pipeline& pipeline,
                   const Key& key, const Run& run) {
  for (const AlertHandle* handle : handles) {
    if (&handle->pipeline() == &pipeline) {
      handle->alarm_to_change(key).restart_waits(run);
    }
  }
  for (const auto& state : key.states) {
    if (steps::SwitchState* own = state->as_switch()) {
      own->restart_waits(run);
    }
  }
}

// The results of the windows that were open may start waits, at times long past.
void close_windows(const std::vector<const AlertHandle*>& handles, Pipeline& pipeline) {
  const std::vector<plan::Step>& steps = pipeline.plan().steps;
  const auto judge = std::ranges::find_if(steps, plan::judges_the_present);
  for (Key& key : pipeline.keys()) {
    Run run(pipeline, key);
    const Arena::Scope scope(run.arena());
    run.advance_after_pause(static_cast<std::size_t>(judge - steps.begin()));
    restart_waits(handles, pipeline, key, run);
    run.commit();
  }
}

void review_raised(const AlertHandle& handle) {
  for (Key& key : handle.pipeline().keys()) {
    if (handle.alarm(key).raised()) {
      handle.change(key, [](steps::Alarm& alarm, Run& run) { alarm.review(run); });
    }
  }
}

void review_switches(Pipeline& pipeline) {
  for (Key& key : pipeline.keys()) {
    for (const auto& state : key.states) {
      if (steps::SwitchState* own = state->as_switch()) {
        own->follow_readings();
        Run(pipeline, key).commit();
      }
    }
  }
}

Result<Pipeline*> pipeline_to_change(Graph& graph, const Command& command) {
  const std::string name = printable(command.target);
  if (command.target == plan::kOwnAlert) {
    return Error{"'" + name + "' cannot be paused; shelve it instead"};
  }
  Pipeline* pipeline = graph.find_pipeline(command.target);
  if (pipeline == nullptr) {
    return plan::pipeline_named(*graph.plan, command.target).error();
  }
  const bool has_order = pipeline->pause().order().has_value();
  if (command.verb == Command::Verb::kPause && has_order) {
    return Error{"'" + name + "' is paused already"};
  }
  if (command.verb == Command::Verb::kResume && !has_order) {
    return Error{"'" + name +
                 (pipeline->paused()
                      ? "' only waits for a paused pipeline that feeds it; resume that"
                      : "' is not paused")};
  }
  return pipeline;
}

}  // namespace

std::set<std::string> paused_pipelines(const Graph& graph) {
  std::set<std::string> names;
  for (const Pipeline& pipeline : graph.pipelines) {
    if (pipeline.paused()) {
      names.insert(pipeline.plan().name);
    }
  }
  return names;
}

void resume_pipelines(Graph& graph, const std::set<std::string>& were_paused) {
  std::vector<Pipeline*> resumed;
  for (Pipeline& pipeline : graph.pipelines) {
    if (!pipeline.stopped() &&
        (were_paused.contains(pipeline.plan().name) || pipeline.pause().has_missed())) {
      resumed.push_back(&pipeline);
    }
  }
  if (resumed.empty()) {
    return;
  }
  std::vector<const AlertHandle*> handles;
  std::vector<std::string_view> alerts;
  for (const AlertHandle& handle : graph.board.handles()) {
    if (std::ranges::count(resumed, &handle.pipeline()) > 0) {
      handles.push_back(&handle);
      alerts.emplace_back(handle.alert().name);
    }
  }
  for (Pipeline* pipeline : resumed) {
    for (Key& key : pipeline->keys()) {
      restart_waits(handles, *pipeline, key, Run(*pipeline, key));
    }
  }
  for (Pipeline* pipeline : resumed) {
    close_windows(handles, *pipeline);
  }
  // What a pipeline has missed is older than what those upstream of it are about to make.
  std::ranges::for_each(std::views::reverse(resumed), &Pipeline::take_missed);
  refresh_for_resume(graph, alerts);
  for (const AlertHandle* handle : handles) {
    review_raised(*handle);
  }
  for (Pipeline* pipeline : resumed) {
    review_switches(*pipeline);
  }
}

Result<std::size_t> pause_or_resume(Graph& graph, const Command& command) {
  const Result<Pipeline*> pipeline = pipeline_to_change(graph, command);
  if (!pipeline) {
    return pipeline.error();
  }
  const bool pauses = command.verb == Command::Verb::kPause;
  const steps::OperatorAction action{printable(command.who), printable(command.why),
                                     graph.world.stamp().wall};
  const std::array fields{Member{"pipeline", Value::text(command.target)},
                          Member{"by", Value::text(action.who)},
                          Member{"why", Value::text(action.why)}};
  graph.world.sink.log({action.at, pauses ? "paused" : "resumed", fields});

  const std::set<std::string> before = paused_pipelines(graph);
  (*pipeline)->pause().set_order(pauses ? std::optional(action) : std::nullopt);
  graph.follow_stops();
  resume_pipelines(graph, before);
  const std::size_t after = paused_pipelines(graph).size();
  return std::max<std::size_t>(pauses ? after - before.size() : before.size() - after, 1);
}

}  // namespace weir::engine
