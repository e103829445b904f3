// Looking inside the engine. Nothing here changes an output.
#include <algorithm>

#include "base/plural.h"
#include "base/text.h"
#include "engine/graph.h"
#include "plan/search.h"

namespace weir::engine {
namespace {

bool needs_attention(const steps::Alarm& alarm) {
  const steps::Occurrence* occurrence = alarm.occurrence();
  return alarm.raised() || alarm.pending() ||
         (occurrence != nullptr && (occurrence->shelved || occurrence->awaits_acknowledgement()));
}

// While it lives the world's time is ahead, over a stretch in which nothing happens.
class LookAhead {
 public:
  LookAhead(World& world, Duration later) : world_(world), now_(world.now) {
    const Time quiet_until = world.timers.first_moment().time() - 1;
    world.now = std::max(now_, Moment::after(std::min(now_.time() + later, quiet_until)));
  }
  LookAhead(const LookAhead&) = delete;
  LookAhead& operator=(const LookAhead&) = delete;
  ~LookAhead() { world_.now = now_; }

 private:
  World& world_;
  Moment now_;
};

std::string_view worst_state(std::span<const AlertPost* const> posts, const Key& key) {
  std::string_view state = "quiet";
  for (const AlertPost* post : posts) {
    if (post->alarm(key).raised()) {
      return "raised";
    }
    state = post->alarm(key).pending() ? "pending" : state;
  }
  return state;
}

}  // namespace

std::string BlindAlert::keys_text() const {
  constexpr std::size_t kMostNamed = 10;
  std::string text = counted(key_count, "key") + ":";
  for (std::size_t i = 0; i < std::min(keys.size(), kMostNamed); ++i) {
    text += (i > 0 ? ", " : " ") + printable(keys[i].key) + " (" + keys[i].cause + ")";
  }
  return key_count > kMostNamed ? text + ", and more" : text;
}

std::shared_ptr<const plan::TableRows> Engine::table_rows(std::size_t table) const {
  return graph_->world.tables.rows(table);
}

Stats Engine::stats() const {
  Stats stats{graph_->messages, graph_->unmatched, graph_->world.published};
  stats.memory_is_tight = graph_->world.memory.tight();
  for (const Source& source : graph_->sources) {
    stats.sources.push_back(source.stats());
  }
  for (const plan::Pipeline& pipeline : plan().pipelines) {
    stats.pipelines.push_back(graph_->find_pipeline(pipeline.name)->stats());
  }
  for (const plan::Table& table : plan().tables) {
    const auto& rows = graph_->world.tables.rows(stats.tables.size());
    stats.tables.push_back({table.name, rows ? rows->size() : 0});
  }
  for (const AlertPost& post : graph_->board.posts()) {
    PipelineStats& pipeline = stats.pipelines[&post.pipeline().plan() - plan().pipelines.data()];
    pipeline.raised += post.count_raised();
    if (std::optional<BlindAlert> blind = post.blindness()) {
      pipeline.blind_alerts.push_back(std::move(*blind));
    }
  }
  return stats;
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
      found->describe(key, json);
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
  std::vector<const AlertPost*> posts;
  for (const AlertPost& post : graph_->board.posts()) {
    if (&post.pipeline() == found && !post.alert().internal) {
      posts.push_back(&post);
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
      json.key("alerts").value(posts.empty() ? Value() : Value::text(worst_state(posts, key)));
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
  for (const AlertPost& post : graph_->board.posts()) {
    const plan::Pipeline& pipeline = post.pipeline().plan();
    for (Key& key : post.pipeline().keys()) {
      if (post.alert().internal || !needs_attention(post.alarm(key))) {
        continue;
      }
      const Arena::Scope scope(graph_->world.arena);
      Run run(post.pipeline(), key);
      json.begin_object();
      json.key("pipeline").text(pipeline.name);
      describe_key(pipeline.key, run.key, json.key("key"));
      post.alarm(key).describe(json, run);
      json.end_object();
    }
  }
  json.end_list();
}

void Engine::describe_history(JsonWriter& json) const { graph_->board.history().describe(json); }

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
