#include "engine/switches.h"

#include <algorithm>
#include <string>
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

// What a key field holds, whatever it is called: a level of some topics, or else an expression.
std::string origin_of_key(const plan::Plan& whole, const plan::Pipeline& pipeline,
                          const plan::Assignment& field) {
  const std::string& read = field.value.text();
  const plan::Input input = pipeline.inputs.front();
  if (input.kind == plan::Input::Kind::kPipeline) {
    const plan::Pipeline& upstream = whole.pipelines[input.index];
    const auto found = std::ranges::find(upstream.key, read, &plan::Assignment::name);
    return found == upstream.key.end() ? read : origin_of_key(whole, upstream, *found);
  }
  for (const TopicPattern& pattern : whole.sources[input.index].topics) {
    const std::vector<std::string>& names = pattern.names();
    if (const auto found = std::ranges::find(names, read); found != names.end()) {
      return std::to_string(found - names.begin()) + '#' + pattern.filter();
    }
  }
  return read;
}

// For each key field of `next`, its place in the key of `old`. Nothing if they key other things.
std::optional<std::vector<std::size_t>> key_places(const Pipeline& old, const Pipeline& next) {
  const auto origin = [](const Pipeline& pipeline, const plan::Assignment& field) {
    return origin_of_key(pipeline.world().plan, pipeline.plan(), field);
  };
  const std::vector<plan::Assignment>& were = old.plan().key;
  std::vector<std::size_t> places;
  for (const plan::Assignment& field : next.plan().key) {
    auto found = std::ranges::find(were, field.name, &plan::Assignment::name);
    if (found == were.end()) {
      found = std::ranges::find_if(were, [&](const plan::Assignment& was) {
        return origin(old, was) == origin(next, field);
      });
    }
    const auto place = static_cast<std::size_t>(found - were.begin());
    if (found == were.end() || std::ranges::count(places, place) > 0) {
      return std::nullopt;
    }
    places.push_back(place);
  }
  return places.size() == were.size() ? std::optional(places) : std::nullopt;
}

struct Predecessor {
  const SwitchHandle& handle;
  std::vector<std::size_t> key_places;
};

// The one of its name, or else one that has gone and drove the same things; with the same key.
std::optional<Predecessor> predecessor_of(const SwitchHandle& handle,
                                          std::span<const SwitchHandle> old, Graph& next) {
  auto found = std::ranges::find_if(old, [&](const SwitchHandle& was) {
    return was.pipeline->plan().name == handle.pipeline->plan().name;
  });
  if (const std::vector<std::string> places = places_reached(handle);
      found == old.end() && !places.empty()) {
    found = std::ranges::find_if(old, [&](const SwitchHandle& was) {
      return !has_switch(next.find_pipeline(was.pipeline->plan().name)) &&
             places_reached(was) == places;
    });
  }
  const auto places =
      found == old.end() ? std::nullopt : key_places(*found->pipeline, *handle.pipeline);
  return places ? std::optional(Predecessor{*found, *places}) : std::nullopt;
}

}  // namespace

bool has_switch(const Pipeline* pipeline) {
  return pipeline != nullptr &&
         std::ranges::count(pipeline->plan().steps, "switch", &plan::Step::kind) > 0;
}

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
  // A site with only plugins may have no broker that ever connects.
  const auto is_behind = [&](const plan::Output* output) {
    return output->broker() == broker ||
           (output->plugin() != nullptr && broker == graph.plan->inputs_broker());
  };
  for (const SwitchHandle& handle : switches_of(graph)) {
    if (std::ranges::any_of(outputs_reached(*graph.plan, handle.pipeline->plan()), is_behind)) {
      handle.resend();
    }
  }
}

void carry_switches(Graph& old, Graph& next) {
  const std::vector<SwitchHandle> earlier = switches_of(old);
  for (const SwitchHandle& handle : switches_of(next)) {
    const std::optional<Predecessor> was = predecessor_of(handle, earlier, next);
    if (!was || !handle.pipeline->keys().empty()) {
      continue;
    }
    std::vector<Value> values(was->key_places.size());
    for (const Key& key : was->handle.pipeline->keys()) {
      std::ranges::transform(was->key_places, values.begin(),
                             [&](std::size_t place) { return key.values.values()[place]; });
      const steps::SwitchState& state = was->handle.state(key);
      handle.change(handle.pipeline->find_or_add(values),
                    [&](steps::SwitchState& own, Run& /*run*/) { own.adopt(state); });
    }
  }
}

bool keeps_switch(const Pipeline& pipeline, Graph& old, Graph& next) {
  if (!has_switch(&pipeline)) {
    return false;
  }
  const std::vector<SwitchHandle> earlier = switches_of(old);
  return std::ranges::any_of(switches_of(next), [&](const SwitchHandle& handle) {
    const std::optional<Predecessor> was = predecessor_of(handle, earlier, next);
    return was && was->handle.pipeline == &pipeline;
  });
}

void resend_rerouted_switches(Graph& old, Graph& next) {
  const std::vector<SwitchHandle> earlier = switches_of(old);
  for (const SwitchHandle& handle : switches_of(next)) {
    const std::optional<Predecessor> was = predecessor_of(handle, earlier, next);
    if (was && !std::ranges::includes(places_reached(was->handle), places_reached(handle))) {
      handle.resend();
    }
  }
}

}  // namespace weir::engine
