// Looking inside the engine. Nothing here changes an output.
#include "engine/inspect.h"

#include <algorithm>

#include "base/plural.h"
#include "base/text.h"
#include "base/time_text.h"
#include "engine/graph.h"
#include "plan/search.h"

namespace weir::engine {
namespace {

bool needs_attention(const steps::Alarm& alarm) {
  const steps::Occurrence* occurrence = alarm.occurrence();
  return alarm.raised() || alarm.pending() ||
         (occurrence != nullptr && (occurrence->shelved || !occurrence->planned.empty() ||
                                    occurrence->awaits_acknowledgement()));
}

std::string_view worst_state(std::span<const AlertHandle* const> handles, const Key& key) {
  std::string_view state = "quiet";
  for (const AlertHandle* handle : handles) {
    if (handle->alarm(key).raised()) {
      return "raised";
    }
    state = handle->alarm(key).pending() ? "pending" : state;
  }
  return state;
}

PipelineStats stats_of(Pipeline& pipeline) {
  constexpr std::size_t kExamples = 5;
  PipelineStats stats{.name = pipeline.plan().name,
                      .records_in = pipeline.records_in(),
                      .records_out = pipeline.records_out(),
                      .keys = pipeline.keys().size(),
                      .drops = pipeline.outlet().drops()};
  stats.quarantined = pipeline.quarantined();
  stats.paused = pipeline.paused();
  if (const std::optional<steps::OperatorAction>& order = pipeline.pause().order()) {
    stats.pause = {order->who, order->why, order->at, pipeline.pause().not_kept()};
  }
  for (const Key& key : pipeline.keys()) {
    stats.memory += key.bytes;
    if (key.bytes > stats.largest_key_memory) {
      stats.largest_key_memory = key.bytes;
      stats.largest_key = printable(key_label(key.values.values()));
    }
    const std::vector<const Straggler*> stragglers =
        key.senders() != nullptr ? key.senders()->stragglers(pipeline.world().now.time())
                                 : std::vector<const Straggler*>();
    if ((key.clock.guessing() || !stragglers.empty()) && ++stats.bad_clocks <= kExamples) {
      stats.bad_clock_examples.push_back(key_label(key.values.values()));
    }
    for (const Straggler* straggler : stragglers) {
      if (stats.stragglers.size() < kExamples) {
        stats.stragglers.push_back(straggler->text());
      }
    }
  }
  return stats;
}

void describe_state(Pipeline& pipeline, Key& key, JsonWriter& json) {
  const Arena::Scope scope(pipeline.world().arena);
  Run run(pipeline, key);
  json.begin_object();
  describe_key(pipeline.plan().key, run.key, json.key("key"));
  json.key("clock").time(run.clocks.clock.time());
  json.key("data_clock")
      .value(run.clocks.data.finite() ? Value::time(run.clocks.data.time()) : Value());
  json.key("newest").time(key.clock.newest().time());
  json.key("silent_for").real(to_seconds(run.listening - key.heard));
  write_age(age_of(pipeline, key), json);
  json.key("bad_clock").boolean(key.clock.guessing());
  if (key.senders() != nullptr && key.senders()->size() > 1) {
    json.key("senders").integer(static_cast<std::int64_t>(key.senders()->size()));
    json.key("delay").real(to_seconds(pipeline.clocks().delay_of(key)));
  }
  json.key("memory").integer(key.bytes);
  if (key.membership && key.membership->has_company()) {
    json.key("shares_windows").boolean(true);
  }
  const Moment clock = run.clocks.clock;
  json.key("steps").begin_list();
  for (std::size_t index = 0; index < pipeline.stages().size(); ++index) {
    json.begin_object();
    json.key("step").text(pipeline.plan().steps[index].kind);
    json.key("state").begin_object();
    const bool has_windows =
        std::holds_alternative<plan::Aggregate>(pipeline.plan().steps[index].work);
    run.clocks.clock = has_windows ? pipeline.clocks().present_of(key) : clock;
    run.step(index).describe(json, run);
    json.end_object();
    json.end_object();
  }
  json.end_list();
  json.end_object();
}

}  // namespace

std::optional<Duration> age_of(const Pipeline& pipeline, const Key& key) {
  const Moment now = pipeline.world().now;
  if (key.clock.read({}, now).data == Moment::dawn() && !key.clock.guessing()) {
    return std::nullopt;
  }
  // Each can only be too long: the first for a record that came during an outage of another
  // broker, and the second for one that did not move the key's clock.
  return std::min(pipeline.clocks().listening.steady_since(key.heard, now.time()),
                  now.time() - (key.clock.newest().time() + key.clock.lag()));
}

std::string BlindAlert::keys_text() const {
  constexpr std::size_t kMostNamed = 10;
  std::string text = counted(key_count, "key") + ":";
  for (std::size_t i = 0; i < std::min(keys.size(), kMostNamed); ++i) {
    text += (i > 0 ? ", " : " ") + printable(keys[i].key) + " (" + keys[i].cause + ")";
  }
  return key_count > kMostNamed ? text + ", and more" : text;
}

std::string PauseStats::text() const {
  return "paused since " + format_time(since) + " by " + who +
         (why.empty() ? "" : " (" + why + ")");
}

std::shared_ptr<const plan::TableRows> Engine::table_rows(std::size_t table) const {
  return graph_->world.tables.source(table);
}

const Tables& Engine::tables() const { return graph_->world.tables; }

Stats Engine::stats() const {
  Stats stats{graph_->messages, graph_->unmatched, graph_->world.published};
  stats.memory_is_tight = graph_->world.memory.tight();
  for (std::size_t index = 0; index < plan().sources.size(); ++index) {
    stats.sources.push_back(graph_->sources[index].stats());
  }
  for (const plan::Pipeline& pipeline : plan().pipelines) {
    stats.pipelines.push_back(stats_of(*graph_->find_pipeline(pipeline.name)));
  }
  for (const plan::Table& table : plan().tables) {
    const auto& rows = graph_->world.tables.rows(stats.tables.size());
    stats.tables.push_back(
        {table.name, rows ? rows->size() : 0, tables().overrides(stats.tables.size()).size()});
  }
  for (const AlertHandle& handle : graph_->board.handles()) {
    if (handle.alert().name == plan::kOwnAlert) {
      continue;
    }
    PipelineStats& pipeline = stats.pipelines[&handle.pipeline().plan() - plan().pipelines.data()];
    pipeline.raised += handle.count_raised();
    if (std::optional<BlindAlert> blind = handle.blindness()) {
      pipeline.blind_alerts.push_back(std::move(*blind));
    }
  }
  graph_->notifications.add_to(stats);
  return stats;
}

std::vector<std::string> Engine::raised_ids() const {
  std::vector<std::string> ids;
  for (const AlertHandle& handle : graph_->board.handles()) {
    for (const Key& key : handle.pipeline().keys()) {
      if (!handle.alert().internal && handle.alarm(key).raised()) {
        ids.push_back(handle.alarm(key).occurrence()->id_text());
      }
    }
  }
  return ids;
}

Status Engine::describe_keys(std::string_view pipeline, const std::optional<std::string>& selector,
                             std::size_t limit, JsonWriter& json, Duration later) const {
  Pipeline* found = graph_->find_pipeline(pipeline);
  if (found == nullptr) {
    return plan::pipeline_named(plan(), pipeline).error();
  }
  const LookAhead ahead(graph_->world, later);
  json.begin_object();
  json.key("pipeline").text(pipeline);
  json.key("keys").begin_list();
  std::size_t matched = 0;
  for (Key& key : found->keys()) {
    if ((!selector || key_matches(found->plan().key, key.values.values(), *selector)) &&
        ++matched <= limit) {
      describe_state(*found, key, json);
    }
  }
  json.end_list();
  json.key("matched").integer(static_cast<std::int64_t>(matched));
  json.end_object();
  return {};
}

Status Engine::list_keys(std::string_view pipeline, std::string_view search, std::size_t skip,
                         std::size_t limit, JsonWriter& json, Duration later) const {
  Pipeline* found = graph_->find_pipeline(pipeline);
  if (found == nullptr) {
    return plan::pipeline_named(plan(), pipeline).error();
  }
  std::vector<const AlertHandle*> handles;
  for (const AlertHandle& handle : graph_->board.handles()) {
    if (&handle.pipeline() == found && !handle.alert().internal) {
      handles.push_back(&handle);
    }
  }
  const LookAhead ahead(graph_->world, later);
  const std::string wanted = to_lower(search);
  json.begin_object();
  json.key("keys").begin_list();
  std::size_t matched = 0;
  for (Key& key : found->keys()) {
    const bool matches = wanted.empty() ||
                         to_lower(key_label(key.values.values())).find(wanted) != std::string::npos;
    matched += matches ? 1 : 0;
    if (matches && matched > skip && matched - skip <= limit) {
      json.begin_object();
      json.key("label").text(key_label(key.values.values()));
      json.key("silent_for").real(to_seconds(Run(*found, key).listening - key.heard));
      write_age(age_of(*found, key), json);
      json.key("alerts").value(handles.empty() ? Value() : Value::text(worst_state(handles, key)));
      json.end_object();
    }
  }
  json.end_list();
  json.key("matched").integer(static_cast<std::int64_t>(matched));
  json.end_object();
  return {};
}

void Engine::describe_alerts(JsonWriter& json) const {
  json.begin_list();
  for (const AlertHandle& handle : graph_->board.handles()) {
    const plan::Pipeline& pipeline = handle.pipeline().plan();
    for (Key& key : handle.pipeline().keys()) {
      if (handle.alert().internal || !needs_attention(handle.alarm(key))) {
        continue;
      }
      const Arena::Scope scope(graph_->world.arena);
      Run run(handle.pipeline(), key);
      json.begin_object();
      json.key("pipeline").text(pipeline.name);
      describe_key(pipeline.key, run.key, json.key("key"));
      handle.alarm(key).describe(json, run);
      json.end_object();
    }
  }
  json.end_list();
}

bool Engine::set_tapped(std::string_view name, bool tapped) {
  if (Source* source = graph_->find_source(name)) {
    source->outlet().set_tapped(tapped);
    return true;
  }
  Pipeline* pipeline = graph_->find_pipeline(name);
  if (pipeline != nullptr) {
    pipeline->outlet().set_tapped(tapped);
  }
  return pipeline != nullptr;
}

}  // namespace weir::engine
