// The engine's inputs. Commands, reloads and inspection each have a file of their own.
#include "engine/engine.h"

#include "base/text.h"
#include "engine/finisher.h"
#include "engine/graph.h"
#include "engine/key_for_observer.h"
#include "engine/switches.h"
#include "engine/table_change.h"

namespace weir::engine {
namespace {

// Around the handling of one payload: rejects can quote it, and its scratch memory is given back.
class PayloadScope {
 public:
  PayloadScope(World& world, std::string_view topic, std::string_view payload)
      : world_(world), scope_(world.arena) {
    world.arena.trim();
    world.topic = topic;
    world.payload = payload;
    world.payload_bytes = payload.size() + topic.size() + 1;
    world.payload_sequence = world.records_made + 1;
  }
  PayloadScope(const PayloadScope&) = delete;
  PayloadScope& operator=(const PayloadScope&) = delete;
  ~PayloadScope() {
    world_.topic = world_.payload = {};
    world_.payload_bytes = 0;
  }

 private:
  World& world_;
  Arena::Scope scope_;
};

}  // namespace

Engine::Engine(std::shared_ptr<const plan::Plan> plan, Sink& sink)
    : graph_(std::make_unique<Graph>(std::move(plan), sink)) {}

Engine::~Engine() = default;

void Engine::start(Stamp now) {
  graph_->world.now = Moment::at(now.steady);
  graph_->world.wall_offset = now.wall - now.steady;
  graph_->connected.assign(graph_->connected.size(), true);
  graph_->has_begun = true;
  graph_->notifications.begin();
  for (const AlertHandle& handle : graph_->board.handles()) {
    handle.apply_watch();
  }
  watch_switches(*graph_);
}

Status Engine::restore(std::string_view name, std::string_view bytes) {
  if (!graph_->restore(name, bytes)) {
    return Error{"the saved state '" + printable(name) + "' is damaged"};
  }
  return {};
}

Status Engine::restored() {
  if (!graph_->has_begun) {
    return Error{"the saved state lacks the engine's own row"};
  }
  graph_->restored();
  return {};
}

void Engine::take(Stamp now, const Message& message) {
  Graph& graph = *graph_;
  graph.move_to(now);
  ++graph.messages;
  bool wanted = false;
  {
    const PayloadScope scope(graph.world, message.topic, message.payload);
    for (Match& match : graph.router.route(message.topic)) {
      if (!message.broker || *message.broker == match.source->plan().broker) {
        wanted = true;
        match.source->take(message, match);
      }
    }
  }
  graph.unmatched += wanted ? 0 : 1;
  graph.settle();
}

void Engine::take(Stamp now, const Row& row) {
  graph_->move_to(now);
  Source& source = graph_->sources[row.source];
  graph_->messages += source.plan().name == plan::kHealthSource ? 0 : 1;
  {
    const PayloadScope scope(graph_->world, {}, row.json);
    source.take(row);
  }
  graph_->settle();
}

void Engine::tick(Stamp now) { graph_->move_to(now, Rank::kAfter); }

void Engine::set_connected(Stamp now, std::size_t broker, bool connected) {
  graph_->move_to(now);
  graph_->connected[broker] = connected;
  graph_->update_listening();
  for (Source& source : graph_->sources) {
    source.set_connected(broker, connected);
  }
  graph_->settle();
  if (!connected) {
    return;
  }
  resend_switches(*graph_, broker);
  graph_->settle();
  for (Pipeline& pipeline : graph_->pipelines) {
    for (const auto& observer : pipeline.observers()) {
      for (Key& key : pipeline.keys()) {
        observer->connected(KeyForObserver(pipeline, key), broker);
      }
    }
  }
}

void Engine::pass_unheard(Time since, Stamp now) {
  const Time from = std::min(std::max(since, graph_->world.now.time()), now.steady);
  graph_->move_to({from, from + graph_->world.wall_offset});
  for (Pipeline& pipeline : graph_->pipelines) {
    pipeline.pause_listening_until(now.steady);
  }
  tick(now);
}

void Engine::set_table(Stamp now, std::size_t table, std::shared_ptr<const plan::TableRows> rows) {
  graph_->move_to(now);
  change_source(*graph_, table, std::move(rows));
}

void Engine::doubt_retained() {
  graph_->retained.doubt();
  graph_->notifications.reconcile();
}

void Engine::correct_retained(Stamp now, std::size_t broker, const Corrections& corrections) {
  graph_->move_to(now);
  graph_->retained.correct(broker, corrections);
}

const RetainedNotices& Engine::retained() const { return graph_->retained; }

void Engine::quarantine(const std::set<std::string>& names) { graph_->quarantine(names); }

void Engine::finish() {
  tick(now());
  graph_->world.finishing = true;
  for (Pipeline& pipeline : graph_->pipelines) {
    if (!pipeline.stopped()) {
      finish_pipeline(pipeline);
    }
    graph_->board.review();
  }
}

void Engine::save(Save what, StateSink& rows) { graph_->save(what, rows); }

Time Engine::next_due() const {
  const Moment first = std::min({graph_->world.timers.first_moment(), graph_->world.sources_due,
                                 graph_->notifications.due()});
  return first == Moment::never() ? kNever : first.time();
}

Stamp Engine::now() const { return graph_->world.stamp(); }

std::optional<Time> Engine::time_of(const Row& row) {
  const Arena::Scope scope(graph_->world.arena);
  return graph_->sources[row.source].time_of(row);
}

const plan::Plan& Engine::plan() const { return *graph_->plan; }

}  // namespace weir::engine
