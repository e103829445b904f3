#include "engine/switches.h"

#include <algorithm>
#include <variant>
#include <vector>

#include "engine/watch.h"
#include "steps/switch.h"

namespace weir::engine {
namespace {

// A pipeline's one switch.
struct SwitchHandle {
  Pipeline* pipeline = nullptr;
  const plan::Switch* rules = nullptr;
  std::size_t step = 0;

  steps::SwitchState& state(const Key& key) const { return *key.states[step]->as_switch(); }

  // Calls `edit` with the key's state and a context, and commits.
  template <typename Edit>
  void change(Key& key, const Edit& edit) const {
    Run run(*pipeline, key);
    const Arena::Scope scope(run.arena());
    edit(*run.step(step).as_switch(), run);
    run.commit();
  }

  void resend() const {
    if (pipeline->quarantined()) {
      return;
    }
    for (Key& key : pipeline->keys()) {
      change(key, [](steps::SwitchState& own, Run& run) { own.resend(run); });
    }
  }
};

std::vector<SwitchHandle> switches_of(Graph& graph) {
  std::vector<SwitchHandle> found;
  for (Pipeline& pipeline : graph.pipelines) {
    for (std::size_t step = 0; step < pipeline.plan().steps.size(); ++step) {
      if (const auto* rules = std::get_if<plan::Switch>(&pipeline.plan().steps[step].work)) {
        found.push_back({&pipeline, rules, step});
      }
    }
  }
  return found;
}

// The pipeline's outputs, and those of the pipelines after it.
std::vector<const plan::Output*> outputs_reached(const plan::Plan& whole,
                                                 const plan::Pipeline& first) {
  std::vector<const plan::Output*> outputs;
  std::vector<bool> reached;
  for (const plan::Pipeline& pipeline : whole.pipelines) {
    const bool is_reached =
        &pipeline == &first || std::ranges::any_of(pipeline.inputs, [&](plan::Input input) {
          return input.kind == plan::Input::Kind::kPipeline && reached[input.index];
        });
    reached.push_back(is_reached);
    for (std::size_t i = 0; is_reached && i < pipeline.outputs.size(); ++i) {
      outputs.push_back(&pipeline.outputs[i]);
    }
  }
  return outputs;
}

std::vector<std::string> places_reached(const SwitchHandle& handle) {
  const plan::Plan& whole = handle.pipeline->world().plan;
  std::vector<std::string> places;
  for (const plan::Output* output : outputs_reached(whole, handle.pipeline->plan())) {
    places.push_back(whole.brokers[output->broker()].name + '/' + output->topic.text());
  }
  std::ranges::sort(places);
  return places;
}

// The one of its name, or else one that has gone and drove the same things; with the same key.
const SwitchHandle* predecessor_of(const SwitchHandle& handle, std::span<const SwitchHandle> old,
                                   Graph& next) {
  const plan::Pipeline& own = handle.pipeline->plan();
  auto found = std::ranges::find_if(
      old, [&](const SwitchHandle& was) { return was.pipeline->plan().name == own.name; });
  if (const std::vector<std::string> places = places_reached(handle);
      found == old.end() && !places.empty()) {
    found = std::ranges::find_if(old, [&](const SwitchHandle& was) {
      return next.find_pipeline(was.pipeline->plan().name) == nullptr &&
             places_reached(was) == places;
    });
  }
  constexpr auto kName = &plan::Assignment::name;
  const bool has_same_key = found != old.end() && std::ranges::equal(found->pipeline->plan().key,
                                                                     own.key, {}, kName, kName);
  return has_same_key ? &*found : nullptr;
}

}  // namespace

void watch_switches(Graph& graph, std::optional<std::size_t> table) {
  for (const SwitchHandle& handle : switches_of(graph)) {
    const Watch watch{handle.rules->watch, handle.rules->watched_table};
    if (table && (!watch.table || watch.table->table != *table)) {
      continue;
    }
    const auto watched = watch.bring_in(*handle.pipeline, [&](Key& key) {
      handle.change(key, [](steps::SwitchState& own, Run& run) { own.expect(run); });
    });
    for (Key& key : handle.pipeline->keys()) {
      if (watched && !watched->contains(&key) &&
          !handle.state(key).positioner().has_seen_records()) {
        handle.change(key, [](steps::SwitchState& own, Run& /*run*/) { own.stop_expecting(); });
      }
    }
  }
}

void resend_switches(Graph& graph, std::size_t broker) {
  for (const SwitchHandle& handle : switches_of(graph)) {
    if (std::ranges::any_of(
            outputs_reached(*graph.plan, handle.pipeline->plan()),
            [&](const plan::Output* output) { return output->broker() == broker; })) {
      handle.resend();
    }
  }
}

void carry_switches(Graph& old, Graph& next) {
  const std::vector<SwitchHandle> earlier = switches_of(old);
  for (const SwitchHandle& handle : switches_of(next)) {
    const SwitchHandle* was = predecessor_of(handle, earlier, next);
    if (was == nullptr || !handle.pipeline->keys().empty()) {
      continue;
    }
    for (const Key& key : was->pipeline->keys()) {
      handle.change(handle.pipeline->find_or_add(key.values.values()),
                    [&](steps::SwitchState& own, Run& /*run*/) { own.adopt(was->state(key)); });
    }
  }
}

bool keeps_switch(const Pipeline& pipeline, Graph& old, Graph& next) {
  if (std::ranges::count(pipeline.plan().steps, "switch", &plan::Step::kind) == 0) {
    return false;
  }
  const std::vector<SwitchHandle> earlier = switches_of(old);
  return std::ranges::any_of(switches_of(next), [&](const SwitchHandle& handle) {
    const SwitchHandle* was = predecessor_of(handle, earlier, next);
    return was != nullptr && was->pipeline == &pipeline;
  });
}

void resend_rerouted_switches(Graph& old, Graph& next) {
  const std::vector<SwitchHandle> earlier = switches_of(old);
  for (const SwitchHandle& handle : switches_of(next)) {
    const SwitchHandle* was = predecessor_of(handle, earlier, next);
    if (was != nullptr && !std::ranges::includes(places_reached(*was), places_reached(handle))) {
      handle.resend();
    }
  }
}

}  // namespace weir::engine
