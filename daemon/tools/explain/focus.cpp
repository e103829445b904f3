#include "explain/focus.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

#include "base/value_text.h"
#include "engine/key.h"
#include "plan/search.h"

namespace weir::explain {
namespace {

using Pipelines = std::set<const plan::Pipeline*>;

std::vector<const plan::Alert*> alerts_in(const plan::Pipeline& pipeline) {
  std::vector<const plan::Alert*> found;
  for (const plan::Step& step : pipeline.steps) {
    for (const plan::Alert& alert : plan::alerts_of(step)) {
      found.push_back(&alert);
    }
  }
  return found;
}

bool inhibits(const plan::Pipeline& cause, const plan::Pipeline& effect) {
  return std::ranges::any_of(alerts_in(effect), [&](const plan::Alert* alert) {
    return std::ranges::any_of(alerts_in(cause), [&](const plan::Alert* other) {
      return std::ranges::count(alert->unless, other->name) > 0;
    });
  });
}

void gather_causes(const plan::Plan& plan, const plan::Pipeline& pipeline, bool with_inhibitors,
                   Pipelines& found) {
  if (!found.insert(&pipeline).second) {
    return;
  }
  for (const plan::Input& input : pipeline.inputs) {
    if (input.kind == plan::Input::Kind::kPipeline) {
      gather_causes(plan, plan.pipelines[input.index], with_inhibitors, found);
    }
  }
  for (const plan::Pipeline& other : plan.pipelines) {
    if (with_inhibitors && inhibits(other, pipeline)) {
      gather_causes(plan, other, true, found);
    }
  }
}

bool is_keyed_by(const plan::Pipeline& pipeline, std::string_view name) {
  return std::ranges::any_of(pipeline.key, [&](const plan::Assignment& field) {
    return field.name == name && field.value.as_slot() == field.slot;
  });
}

std::map<std::string, std::string, std::less<>> take_apart(const std::string& key,
                                                           const plan::Pipeline& pipeline) {
  std::map<std::string, std::string, std::less<>> fields;
  const std::vector<std::string> pairs = absl::StrSplit(key, ',');
  for (const std::string& pair : pairs) {
    const std::string name = pair.substr(0, pair.find('='));
    if (name != pair && std::ranges::count(pipeline.key, name, &plan::Assignment::name) > 0) {
      fields[name] = pair.substr(name.size() + 1);
    }
  }
  if (fields.size() == pairs.size()) {
    return fields;
  }
  fields.clear();
  const std::vector<std::string> values =
      pipeline.key.size() == 1 ? std::vector{key} : absl::StrSplit(key, '/');
  for (std::size_t i = 0; values.size() == pipeline.key.size() && i < values.size(); ++i) {
    fields[pipeline.key[i].name] = values[i];
  }
  return fields;
}

}  // namespace

Result<Focus> Focus::on(const plan::Plan& plan, const std::optional<std::string>& pipeline,
                        std::optional<std::string> key) {
  Focus focus;
  focus.key_ = std::move(key);
  if (!pipeline) {
    for (const plan::Source& source : plan.sources) {
      focus.sources_.insert(source.name);
    }
    return focus;
  }
  const Result<const plan::Pipeline*> found = plan::pipeline_named(plan, *pipeline);
  if (!found) {
    return found.error();
  }
  focus.pipeline_ = *pipeline;
  focus.fields_ = focus.key_ ? take_apart(*focus.key_, **found) : Fields();
  focus.widen(plan);
  return focus;
}

void Focus::widen(const plan::Plan& running) {
  const plan::Plan& plan = plan::holder_of(running, pipeline_);
  const auto target = std::ranges::find(plan.pipelines, pipeline_, &plan::Pipeline::name);
  if (target == plan.pipelines.end()) {
    return;
  }
  Pipelines upstream;
  Pipelines causes;
  gather_causes(plan, *target, false, upstream);
  gather_causes(plan, *target, true, causes);
  // A field that keys all of them parts the messages into groups that never meet.
  Fields shared = fields_;
  for (const plan::Pipeline* cause : causes) {
    std::erase_if(shared, [&](const auto& field) { return !is_keyed_by(*cause, field.first); });
  }
  for (const plan::Pipeline* cause : causes) {
    causes_.insert(cause->name);
    if (upstream.contains(cause)) {
      upstream_.insert(cause->name);
    }
    for (const plan::Input& input : cause->inputs) {
      if (input.kind == plan::Input::Kind::kSource) {
        add_feeds(plan.sources[input.index], shared);
        if (upstream.contains(cause)) {
          sources_.insert(plan.sources[input.index].name);
        }
      }
    }
  }
}

void Focus::add_feeds(const plan::Source& source, const Fields& shared) {
  Fields levels = plan::traits_of(source.format).stands_alone ? shared : Fields();
  for (const plan::Assignment& computed : source.fields) {
    levels.erase(computed.name);
  }
  // A message on another topic can make this key's a duplicate.
  if (source.dedupe_by) {
    std::erase_if(levels, [&](const auto& level) {
      return std::ranges::count(*source.dedupe_by, level.first, &expr::Expression::text) == 0;
    });
  }
  for (const TopicPattern& pattern : source.topics) {
    const auto is_same = [&](const Feed& feed) {
      return feed.pattern.text() == pattern.text() && feed.levels == levels;
    };
    if (std::ranges::none_of(feeds_, is_same)) {
      feeds_.push_back({pattern, levels});
    }
  }
}

bool Focus::covers(const plan::Pipeline& pipeline, std::span<const Value> key) const {
  if (!pipeline_.empty() && !upstream_.contains(pipeline.name)) {
    return false;
  }
  if (!key_ || fields_.empty()) {
    return !key_ || engine::key_matches(pipeline.key, key, *key_);
  }
  bool shares_a_field = key.empty();
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (const auto wanted = fields_.find(pipeline.key[i].name); wanted != fields_.end()) {
      if (key[i].is(Type::kText) ? key[i].as_text() != wanted->second
                                 : to_text(key[i]) != wanted->second) {
        return false;
      }
      shares_a_field = true;
    }
  }
  return shares_a_field;
}

bool Focus::agrees_with(std::span<const std::string> fields,
                        std::span<const std::string> values) const {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (const auto own = fields_.find(fields[i]);
        own != fields_.end() && own->second != values[i]) {
      return false;
    }
  }
  return true;
}

bool Focus::concerns(std::string_view topic) const {
  const auto brings_it = [&](const Feed& feed) {
    bool agrees = feed.pattern.match(topic, named_);
    for (std::size_t i = 0; agrees && i < named_.size(); ++i) {
      const auto wanted = feed.levels.find(feed.pattern.names()[i]);
      agrees = wanted == feed.levels.end() || wanted->second == named_[i];
    }
    return agrees;
  };
  return pipeline_.empty() || std::ranges::any_of(feeds_, brings_it);
}

std::set<std::size_t> tables_behind(const plan::Plan& plan, const Focus& focus) {
  std::set<std::size_t> tables;
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    for (const plan::Step& step : pipeline.steps) {
      const auto* lookup = std::get_if<plan::Lookup>(&step.work);
      if (lookup != nullptr && focus.depends_on(pipeline.name)) {
        tables.insert(lookup->table);
      }
    }
  }
  return tables;
}

}  // namespace weir::explain
