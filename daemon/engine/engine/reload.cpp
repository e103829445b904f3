// A reload builds the new graph aside, moves the state by save and restore, and swaps. It begins
// only with a plan that has passed every check, and nothing in it can fail.
#include <algorithm>
#include <functional>

#include "base/text.h"
#include "engine/graph.h"
#include "engine/key_for_observer.h"
#include "engine/pause_command.h"
#include "engine/refresh.h"
#include "engine/switches.h"
#include "engine/table_change.h"
#include "steps/switch.h"

namespace weir::engine {
namespace {

class RowCopier final : public StateSink {
 public:
  explicit RowCopier(Graph& to) : to_(to) {}

  void put(std::string_view name, std::string_view bytes) override {
    if (!to_.restore(name, bytes)) {
      to_.world.sink.warn("the reload could not carry over the state '" + printable(name) + "'");
    }
  }
  void erase(std::string_view /*name*/) override {}

 private:
  Graph& to_;
};

// The pipeline of `next` that takes over the keys of `old`.
Pipeline* successor_of(const Pipeline& old, Graph& next) {
  Pipeline* successor = next.find_pipeline(old.plan().name);
  return successor != nullptr && successor->plan().key_meaning == old.plan().key_meaning ? successor
                                                                                         : nullptr;
}

AlertHandle* successor_of(const AlertHandle& old, Graph& next) {
  AlertHandle* successor = next.board.find(old.alert().name);
  const bool same = successor != nullptr && successor->alert().meaning == old.alert().meaning &&
                    &successor->pipeline() == successor_of(old.pipeline(), next);
  return same ? successor : nullptr;
}

bool same_places(const Graph& old_graph, const Pipeline& old, const Graph& next_graph,
                 const Pipeline& next) {
  return std::ranges::equal(old.plan().outputs, next.plan().outputs,
                            [&](const plan::Output& was, const plan::Output& is) {
                              return was.topic.text() == is.topic.text() &&
                                     was.retain() == is.retain() &&
                                     old_graph.plan->brokers[was.broker()].name ==
                                         next_graph.plan->brokers[is.broker()].name;
                            });
}

void resend_raised(const AlertHandle& handle, Resend resend) {
  for (Key& key : handle.pipeline().keys()) {
    const steps::Occurrence* occurrence = handle.alarm(key).occurrence();
    if (occurrence != nullptr && occurrence->announced_raised()) {
      handle.resend(key, resend);
    }
  }
}

void end_alarms(const AlertHandle& handle) {
  for (Key& key : handle.pipeline().keys()) {
    if (handle.alarm(key).raised()) {
      handle.change(
          key, [](steps::Alarm& alarm, Run& run) { alarm.end(steps::Ending::kReloaded, run); });
    }
  }
}

void yield_observed_keys(Pipeline& old, const Pipeline* successor) {
  const integrations::KeyObservers none;
  for (const auto& observer : old.observers()) {
    for (Key& key : old.keys()) {
      observer->yield_to(KeyForObserver(old, key),
                         successor != nullptr ? successor->observers() : none);
    }
  }
}

// Hands on the notices that steps are delaying, since the new plan may have no place for them.
void release_notices(Graph& graph) {
  for (Pipeline& pipeline : graph.pipelines) {
    for (Key& key : pipeline.keys()) {
      Run(pipeline, key).release_notices();
    }
  }
}

// An alert that starts empty but sees the same records takes over the last readings, or it would
// know nothing of a device until that sends again.
struct Adoption {
  const AlertHandle* from;
  const AlertHandle* by;
};

std::vector<Adoption> find_adoptions(Graph& old, Graph& next) {
  const auto records_of = [](const AlertHandle& each) {
    return each.pipeline().plan().steps[each.step()].input_meaning;
  };
  std::vector<Adoption> adoptions;
  for (const AlertHandle& handle : next.board.handles()) {
    const AlertHandle* namesake = old.board.find(handle.alert().name);
    if (namesake != nullptr && successor_of(*namesake, next) == nullptr &&
        records_of(*namesake) == records_of(handle)) {
      adoptions.push_back({namesake, &handle});
    }
  }
  return adoptions;
}

void adopt_readings(std::span<const Adoption> adoptions, Pipeline& pipeline, std::size_t step,
                    Key& key) {
  for (const auto [from, by] : adoptions) {
    if (&by->pipeline() != &pipeline || by->step() != step) {
      continue;
    }
    if (const Key* was = from->pipeline().find(key.id())) {
      Run run(pipeline, key);
      const Arena::Scope scope(run.arena());
      by->alarm_to_change(key).adopt(from->alarm(*was), run);
    }
  }
}

void move_state(Graph& old, Graph& next, std::span<const Adoption> adoptions) {
  RowCopier copier(next);
  old.save_without_pipelines(Save::kAll, copier);
  for (Pipeline& pipeline : old.pipelines) {
    const bool is_adopted = std::ranges::any_of(
        adoptions, [&](const Adoption& each) { return &each.from->pipeline() == &pipeline; });
    const bool loses_switch = has_switch(&pipeline) && !has_switch(successor_of(pipeline, next));
    pipeline.hand_over(copier, is_adopted || loses_switch);
  }
  next.restored();
}

void refresh_alerts(Graph& old, Graph& next, std::span<const Adoption> adoptions) {
  std::vector<std::string_view> edited;
  for (const AlertHandle& handle : next.board.handles()) {
    const AlertHandle* namesake = old.board.find(handle.alert().name);
    if (namesake == nullptr || !namesake->alert().has_conditions_of(handle.alert())) {
      edited.emplace_back(handle.alert().name);
    }
  }
  // An alarm that has adopted readings is quiet again only once it has judged them, so each key
  // does both before the next begins.
  refresh_for_reload(next, edited, std::bind_front(adopt_readings, adoptions));
  for (Pipeline& pipeline : next.pipelines) {
    pipeline.rearm();
  }
}

// The new plan may have taken away a level, `missing` or an `unless`.
void review_alarms(const AlertHandle& handle) {
  for (Key& key : handle.pipeline().keys()) {
    if (handle.alarm(key).raised()) {
      handle.change(
          key, [](steps::Alarm& alarm, Run& run) { alarm.review(run, steps::Ending::kReloaded); });
    }
  }
}

}  // namespace

void Engine::reload(Stamp now, std::shared_ptr<const plan::Plan> plan,
                    const std::set<std::string>& quarantined,
                    std::span<const TableSource> sources) {
  graph_->move_to(now);
  auto next = std::make_unique<Graph>(std::move(plan), graph_->world.sink);
  release_notices(*graph_);
  // A raised notice must not stay retained on a topic where its clear will never come.
  std::vector<const AlertHandle*> moved;
  for (const AlertHandle& handle : graph_->board.handles()) {
    if (const AlertHandle* successor = successor_of(handle, *next); successor == nullptr) {
      end_alarms(handle);
    } else if (!same_places(*graph_, handle.pipeline(), *next, successor->pipeline())) {
      resend_raised(handle, Resend::kErase);
      moved.push_back(successor);
    }
  }
  release_notices(*graph_);

  for (Pipeline& pipeline : graph_->pipelines) {
    yield_observed_keys(pipeline, successor_of(pipeline, *next));
  }

  graph_->retained.yield_to(next->retained);

  const std::vector<Adoption> adoptions = find_adoptions(*graph_, *next);
  move_state(*graph_, *next, adoptions);
  next->quarantine(quarantined);
  const std::unique_ptr<Graph> old = std::exchange(graph_, std::move(next));
  for (Source& source : old->sources) {
    set_tapped(source.plan().name, source.outlet().tapped());
  }
  for (Pipeline& pipeline : old->pipelines) {
    set_tapped(pipeline.plan().name, pipeline.outlet().tapped());
  }

  for (Source& source : graph_->sources) {
    if (const std::size_t broker = source.plan().broker; graph_->connected[broker]) {
      source.set_connected(broker, true);  // For a source that is new.
    }
  }
  for (const AlertHandle* handle : moved) {
    resend_raised(*handle, Resend::kRepeat);
  }
  take_sources(*graph_, sources);
  carry_switches(*old, *graph_);
  log_reloaded_tables(*old, *graph_);
  graph_->notifications.reconcile();
  resume_pipelines(*graph_, paused_pipelines(*old));
  refresh_alerts(*old, *graph_, adoptions);
  resend_rerouted_switches(*old, *graph_);
  watch_switches(*graph_);
  for (const AlertHandle& handle : graph_->board.handles()) {
    handle.apply_watch();
    review_alarms(handle);
  }
  for (Pipeline& pipeline : graph_->pipelines) {
    for (const auto& observer : pipeline.observers()) {
      std::ranges::for_each(pipeline.keys(),
                            [&](Key& key) { observer->introduce(KeyForObserver(pipeline, key)); });
    }
  }
  graph_->settle();
}

std::vector<StateChange> Engine::preview_reload(std::shared_ptr<const plan::Plan> plan) const {
  Graph next(std::move(plan), graph_->world.sink);
  std::vector<StateChange> changes;
  for (Pipeline& pipeline : graph_->pipelines) {
    if (pipeline.plan().name == plan::kOwnAlert) {
      continue;  // No edit touches it.
    }
    std::vector<PieceName> held;
    std::vector<PieceName> wanted;
    pipeline.list_pieces(held);
    if (const Pipeline* successor = successor_of(pipeline, next)) {
      successor->list_pieces(wanted);
    }
    if (keeps_switch(pipeline, *graph_, next)) {
      wanted.push_back({.fingerprint = steps::position_piece()});
    }
    for (const PieceName& piece : held) {
      const auto handle = std::ranges::find_if(
          graph_->board.handles(),
          [&](const AlertHandle& alert) { return alert.alert().meaning == piece.fingerprint; });
      changes.push_back({pipeline.plan().name, piece.label,
                         std::ranges::count(wanted, piece.fingerprint, &PieceName::fingerprint) > 0,
                         pipeline.keys().size(),
                         handle == graph_->board.handles().end() ? 0 : handle->count_raised()});
    }
  }
  return changes;
}

}  // namespace weir::engine
