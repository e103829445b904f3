#include "engine/graph.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <variant>

#include "engine/refresh.h"
#include "plan/search.h"

namespace weir::engine {
namespace {

// Whether an alert of `pipeline` is inhibited by one of another pipeline that is among `waiting`.
bool awaits_inhibitor(const plan::Pipeline& pipeline, const plan::Plan& plan,
                      const std::vector<std::size_t>& waiting) {
  std::set<std::string_view> unless;
  for (const plan::Step& step : pipeline.steps) {
    for (const plan::Alert& alert : plan::alerts_of(step)) {
      unless.insert(alert.unless.begin(), alert.unless.end());
    }
  }
  const auto inhibits = [&](const plan::Step& step) {
    return std::ranges::any_of(plan::alerts_of(step), [&](const plan::Alert& alert) {
      return unless.contains(alert.name);
    });
  };
  return !unless.empty() && std::ranges::any_of(waiting, [&](std::size_t index) {
    const plan::Pipeline& other = plan.pipelines[index];
    return &other != &pipeline && std::ranges::any_of(other.steps, inhibits);
  });
}

// Each pipeline after those that feed it, and where possible after those that inhibit it, so that a
// cause and its effect at one moment are announced as the cause alone.
std::vector<std::size_t> running_order(const plan::Plan& plan) {
  std::vector<std::size_t> waiting(plan.pipelines.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  std::vector<std::size_t> order;
  while (!waiting.empty()) {
    auto next = std::ranges::find_if(waiting, [&](std::size_t index) {
      const plan::Pipeline& pipeline = plan.pipelines[index];
      const auto is_waiting = [&](plan::Input input) {
        return input.kind == plan::Input::Kind::kPipeline &&
               std::ranges::binary_search(waiting, input.index);
      };
      return std::ranges::none_of(pipeline.inputs, is_waiting) &&
             !awaits_inhibitor(pipeline, plan, waiting);
    });
    next = next == waiting.end() ? waiting.begin() : next;
    order.push_back(*next);
    waiting.erase(next);
  }
  return order;
}

// When the wall clock is stepped, the steps of every pipeline are told before any clock moves.
void shift_steps(Pipeline& pipeline, Duration step) {
  pipeline.stop_sharing();
  for (Key& key : pipeline.keys()) {
    if (key.clock.on_device()) {
      continue;
    }
    Run run(pipeline, key);
    for (std::size_t index = 0; index < key.states.size(); ++index) {
      const Arena::Scope scope(run.arena());
      run.step(index).shift(step, run);
    }
  }
}

void shift_clocks(Pipeline& pipeline, Duration step) {
  for (Key& key : pipeline.keys()) {
    key.unsaved = true;
    if (key.clock.on_device()) {
      key.set_stepped(key.stepped() + step);
      continue;
    }
    key.clock.shift(step);
    key.data = key.data.shifted(step);
    if (key.senders() != nullptr) {
      key.senders()->shift(step);
    }
  }
}

}  // namespace

Graph::Graph(std::shared_ptr<const plan::Plan> running, Sink& sink)
    : plan(std::move(running)),
      world(*plan, sink),
      json(plan->limits.depth),
      board(world),
      router(sources),
      connected(plan->inputs_broker() + 1) {
  for (const plan::Source& source : plan->sources) {
    sources.emplace_back(source, world, json);
  }
  for (const std::size_t index : running_order(*plan)) {
    Pipeline& pipeline =
        pipelines.emplace_back(plan->pipelines[index], pipelines.size(), world, board);
    pipelines_by_name_[pipeline.plan().name] = &pipeline;
    for (const plan::Input input : pipeline.plan().inputs) {
      if (input.kind == plan::Input::Kind::kSource) {
        sources[input.index].add_reader(pipeline.read_source(sources[input.index]));
      } else {
        pipeline.read_pipeline(*find_pipeline(plan->pipelines[input.index].name));
      }
    }
  }
  if (plan->own) {
    Source& source = sources.emplace_back(plan->own->sources.front(), world, json);
    Pipeline& pipeline =
        pipelines.emplace_back(plan->own->pipelines.front(), pipelines.size(), world, board);
    pipelines_by_name_[plan::kOwnAlert] = &pipeline;
    source.add_reader(pipeline.read_source(source));
  }
  for (Source& source : sources) {
    source.connect();
  }
  board.connect();
  retained.connect();
}

Source* Graph::find_source(std::string_view name) {
  const auto found = std::ranges::find_if(
      sources, [&](const Source& source) { return source.plan().name == name; });
  return found == sources.end() ? nullptr : &*found;
}

Pipeline* Graph::find_pipeline(std::string_view name) {
  const auto found = pipelines_by_name_.find(name);
  return found == pipelines_by_name_.end() ? nullptr : found->second;
}

void Graph::fire_until(Moment moment) {
  while (true) {
    const Moment next = world.timers.first_moment();
    // An inhibited alarm is reviewed after the other timers of that time, which may yet clear it.
    if (board.has_reviews() && next > std::max(world.now, Moment::at(world.now.time()))) {
      world.now = std::max(world.now, Moment::at(world.now.time()));
      board.review();
    } else if (const Moment due = notifications.due();
               due < std::min(next, world.sources_due) && due <= moment) {
      world.now = std::max(world.now, due);
      notifications.fire(moment.time());
    } else if (world.sources_due < next && world.sources_due <= moment) [[unlikely]] {
      world.now = std::max(world.now, std::exchange(world.sources_due, Moment::never()));
      for (Source& source : sources) {
        source.fire();
      }
    } else if (next <= moment) {
      const Arena::Scope scope(world.arena);
      world.now = std::max(world.now, next);
      world.timers.first_pipeline().fire(world.timers.first_key());
    } else {
      return;
    }
  }
}

void Graph::shift(Duration step) {
  for (Pipeline& pipeline : pipelines) {
    shift_steps(pipeline, step);
  }
  for (Pipeline& pipeline : pipelines) {
    shift_clocks(pipeline, step);
  }
  world.wall_offset += step;
  notifications.follow_duty();
  refresh_for_clock_step(*this);
  for (Pipeline& pipeline : pipelines) {
    pipeline.rearm();
  }
  settle();
}

void Graph::update_listening() {
  for (Pipeline& pipeline : pipelines) {
    pipeline.set_listening(connected);
  }
}

void Graph::quarantine(const std::set<std::string>& names) {
  for (Source& source : sources) {
    source.set_quarantined(names.contains(source.plan().name));
  }
  for (Pipeline& pipeline : pipelines) {
    pipeline.set_quarantined(names.contains(pipeline.plan().name));
  }
  notifications.quarantine(names);
  follow_stops();
}

void Graph::follow_stops() {
  for (Pipeline& pipeline : pipelines) {
    pipeline.follow_stops();
  }
  update_listening();
  for (AlertHandle& handle : board.handles()) {
    if (!handle.pipeline().stopped()) {
      continue;
    }
    for (const Key& key : handle.pipeline().keys()) {
      if (handle.alarm(key).raised()) {
        handle.released(key.values.values());
      }
    }
  }
}

void Graph::save(Save what, StateSink& rows) {
  save_without_pipelines(what, rows);
  for (Pipeline& pipeline : pipelines) {
    pipeline.save(what, rows);
  }
}

void Graph::save_without_pipelines(Save what, StateSink& rows) {
  std::string bytes;
  ByteWriter out(bytes);
  out.moment(world.now);
  out.i64(world.wall_offset);
  for (const std::uint64_t count :
       {world.records_made, world.keys_made, world.published, messages, unmatched}) {
    out.u64(count);
  }
  out.count(connected.size());
  for (std::size_t i = 0; i < connected.size(); ++i) {
    out.text(plan->broker_name(i));
    out.flag(connected[i]);
  }
  board.save(out);
  rows.put(RowName{RowKind::kEngine}.text(), bytes);

  retained.save(rows);
  notifications.save(what, rows);
  world.tables.save(what == Save::kAll, rows);
  for (Source& source : sources) {
    source.save(what, rows);
  }
}

bool Graph::restore(std::string_view name, std::string_view bytes) {
  const RowName row = RowName::parse(name);
  switch (row.kind) {
    case RowKind::kEngine:
      return restore_own(bytes);
    case RowKind::kHistory:
      return true;
    case RowKind::kNotify:
      return notifications.restore(row, bytes);
    case RowKind::kRetained:
      return retained.restore(bytes);
    case RowKind::kSource:
    case RowKind::kSeen:
    case RowKind::kDecoder:
    case RowKind::kDedupe: {
      Source* source = find_source(row.owner);
      return source == nullptr || source->restore(row, bytes);
    }
    case RowKind::kTable:
    case RowKind::kOverrides:
      return world.tables.restore(row, bytes);
    case RowKind::kPipeline:
    case RowKind::kKey: {
      Pipeline* pipeline = find_pipeline(row.owner);
      return pipeline == nullptr || pipeline->restore(row, bytes);
    }
  }
  return false;
}

bool Graph::restore_own(std::string_view bytes) {
  ByteReader in(bytes);
  const Moment now = in.moment();
  const Duration wall_offset = in.time();
  if (!now.finite() || wall_offset == kNever) {
    return false;
  }
  world.now = now;
  world.wall_offset = wall_offset;
  for (std::uint64_t* count :
       {&world.records_made, &world.keys_made, &world.published, &messages, &unmatched}) {
    *count = in.u64();
  }
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string_view name = in.text();
    const bool is_connected = in.flag();
    for (std::size_t broker = 0; broker < connected.size(); ++broker) {
      if (plan->broker_name(broker) == name) {
        connected[broker] = is_connected;
      }
    }
  }
  board.restore(in);
  has_begun = in.ok();
  return in.ok();
}

void Graph::restored() {
  for (Source& source : sources) {
    source.restored();
  }
  for (Pipeline& pipeline : pipelines) {
    pipeline.restored();
  }
  retained.restored();
  notifications.begin();
}

}  // namespace weir::engine
