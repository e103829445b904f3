// A reload builds the new graph aside, copies the state by save and restore, and swaps.
#include <algorithm>

#include "base/text.h"
#include "engine/graph.h"
#include "engine/refresh.h"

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
Pipeline* heir_of(const Pipeline& old, Graph& next) {
  Pipeline* heir = next.find_pipeline(old.plan().name);
  return heir != nullptr && heir->plan().key_meaning == old.plan().key_meaning ? heir : nullptr;
}

AlertPost* heir_of(const AlertPost& old, Graph& next) {
  AlertPost* heir = next.board.find(old.alert().name);
  const bool same = heir != nullptr && heir->alert().meaning == old.alert().meaning &&
                    &heir->pipeline() == heir_of(old.pipeline(), next);
  return same ? heir : nullptr;
}

bool same_places(const Graph& old_graph, const Pipeline& old, const Graph& next_graph,
                 const Pipeline& next) {
  return std::ranges::equal(
      old.plan().outputs, next.plan().outputs,
      [&](const plan::Output& was, const plan::Output& is) {
        return was.topic.text() == is.topic.text() && was.retain == is.retain &&
               old_graph.plan->brokers[was.broker].name == next_graph.plan->brokers[is.broker].name;
      });
}

void echo_raised(const AlertPost& post, Echo echo) {
  for (Key& key : post.pipeline().keys()) {
    const steps::Occurrence* occurrence = post.alarm(key).occurrence();
    if (occurrence != nullptr && occurrence->announced_raised()) {
      post.echo(key, echo);
    }
  }
}

void end_alarms(const AlertPost& post) {
  for (Key& key : post.pipeline().keys()) {
    if (post.alarm(key).raised()) {
      post.change(key,
                  [](steps::Alarm& alarm, Run& run) { alarm.end(steps::Ending::kReloaded, run); });
    }
  }
}

// The new plan may have no place for them.
void release_notices(Graph& graph) {
  for (Pipeline& pipeline : graph.pipelines) {
    for (Key& key : pipeline.keys()) {
      Run(pipeline, key).release_notices();
    }
  }
}

// An alert that starts empty but sees the same records takes over the last readings, or it would
// know nothing of a device until that sends again.
void adopt_readings(const AlertPost& old, const AlertPost& post) {
  const auto records_of = [](const AlertPost& each) {
    return each.pipeline().plan().steps[each.step()].input_meaning;
  };
  if (records_of(old) != records_of(post)) {
    return;
  }
  for (Key& key : post.pipeline().keys()) {
    if (const Key* was = old.pipeline().find(key.id)) {
      Run run(post.pipeline(), key);
      const Arena::Scope scope(run.arena());
      post.alarm(key).adopt(old.alarm(*was), run);
    }
  }
}

void refresh_alerts(Graph& old, Graph& next) {
  std::vector<std::string_view> edited;
  for (const AlertPost& post : next.board.posts()) {
    const AlertPost* namesake = old.board.find(post.alert().name);
    if (namesake != nullptr && heir_of(*namesake, next) == nullptr) {
      adopt_readings(*namesake, post);
    }
    if (namesake == nullptr || !namesake->alert().has_conditions_of(post.alert())) {
      edited.emplace_back(post.alert().name);
    }
  }
  refresh_for_reload(next, edited);
  for (Pipeline& pipeline : next.pipelines) {
    pipeline.rearm();
  }
}

// The new plan may have taken away a level, `missing` or an `unless`.
void review_alarms(const AlertPost& post) {
  for (Key& key : post.pipeline().keys()) {
    if (post.alarm(key).raised()) {
      post.change(
          key, [](steps::Alarm& alarm, Run& run) { alarm.review(run, steps::Ending::kReloaded); });
    }
  }
}

}  // namespace

void Engine::reload(Stamp now, std::shared_ptr<const plan::Plan> plan,
                    const std::set<std::string>& quarantined) {
  graph_->move_to(now);
  auto next = std::make_unique<Graph>(std::move(plan), graph_->world.sink);
  release_notices(*graph_);
  // A raised notice must not stay retained on a topic where its clear will never come.
  std::vector<const AlertPost*> moved;
  for (const AlertPost& post : graph_->board.posts()) {
    if (const AlertPost* heir = heir_of(post, *next); heir == nullptr) {
      end_alarms(post);
    } else if (!same_places(*graph_, post.pipeline(), *next, heir->pipeline())) {
      echo_raised(post, Echo::kErase);
      moved.push_back(heir);
    }
  }
  release_notices(*graph_);

  for (Pipeline& pipeline : graph_->pipelines) {
    for (Announcer& announcer : pipeline.announcers()) {
      announcer.yield_to(heir_of(pipeline, *next));
    }
  }

  graph_->retained.yield_to(next->retained);

  RowCopier copier(*next);
  graph_->save(Save::kAll, copier);
  next->restored();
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
  for (const AlertPost* post : moved) {
    echo_raised(*post, Echo::kRepeat);
  }
  refresh_alerts(*old, *graph_);
  for (const AlertPost& post : graph_->board.posts()) {
    post.apply_watch();
    review_alarms(post);
  }
  for (Pipeline& pipeline : graph_->pipelines) {
    for (Announcer& announcer : pipeline.announcers()) {
      std::ranges::for_each(pipeline.keys(), [&](Key& key) { announcer.introduce(key); });
    }
  }
  graph_->settle();
}

std::vector<StateChange> Engine::preview_reload(std::shared_ptr<const plan::Plan> plan) const {
  Graph next(std::move(plan), graph_->world.sink);
  std::vector<StateChange> changes;
  for (Pipeline& pipeline : graph_->pipelines) {
    std::vector<PieceName> held;
    std::vector<PieceName> wanted;
    pipeline.list_pieces(held);
    if (const Pipeline* heir = heir_of(pipeline, next)) {
      heir->list_pieces(wanted);
    }
    for (const PieceName& piece : held) {
      const auto post = std::ranges::find_if(graph_->board.posts(), [&](const AlertPost& alert) {
        return alert.alert().meaning == piece.fingerprint;
      });
      changes.push_back({pipeline.plan().name, piece.label,
                         std::ranges::count(wanted, piece.fingerprint, &PieceName::fingerprint) > 0,
                         pipeline.keys().size(),
                         post == graph_->board.posts().end() ? 0 : post->count_raised()});
    }
  }
  return changes;
}

}  // namespace weir::engine
