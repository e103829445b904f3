#include "console/heard.h"

#include <algorithm>
#include <deque>

#include "config/plugins.h"
#include "control/protocol.h"
#include "discover/families.h"
#include "explain/past.h"
#include "input/input.h"
#include "os/clocks.h"
#include "plan/describe.h"
#include "store/journal_reader.h"

namespace weir::console {
namespace {

constexpr std::size_t kMostMessagesSurveyed = 50'000;
constexpr std::size_t kMostFamiliesOffered = 50;
constexpr std::size_t kMostFieldsOffered = 100;

bool source_takes(const plan::Source& source, std::string_view topic) {
  std::vector<std::string_view> levels;
  const auto matches = [&](const TopicPattern& pattern) { return pattern.match(topic, levels); };
  return std::ranges::any_of(source.topics, matches) &&
         std::ranges::none_of(source.exclude, matches);
}

// Gives each source's messages to the survey at its index, and says whether there was any.
bool survey_journal(const std::string& state_folder, const plan::Plan& plan, Time since,
                    std::deque<discover::Survey>& surveys) {
  store::JournalReader reader(store::real_files(), state_folder);
  if (since > kFirstTime) {
    reader.seek_time(since);
  }
  std::size_t messages = 0;
  for (auto record = reader.next(); record && messages < kMostMessagesSurveyed;
       record = reader.next()) {
    const std::optional<input::Input> input = input::decode_input(record->body);
    const auto* message = input ? std::get_if<input::MessageInput>(&*input) : nullptr;
    if (message == nullptr) {
      continue;
    }
    ++messages;
    // A survey passes over topics that start with `$`, as those of inputs do.
    const std::string_view topic = message->topic.substr(message->topic.starts_with('$') ? 1 : 0);
    for (std::size_t i = 0; i < plan.sources.size(); ++i) {
      if (source_takes(plan.sources[i], message->topic)) {
        surveys[i].take({record->stamp.wall, topic, message->payload, message->retained});
      }
    }
  }
  return messages > 0;
}

// Only the compiler knows the key that a source hands on, so it is given a pipeline for each.
std::shared_ptr<const plan::Plan> with_pipeline_for_each_source(const plan::Plan& running) {
  const auto add_pipelines = [](plan::draft::Plan& draft) {
    for (const plan::draft::Source& source : draft.sources) {
      const std::string& name = source.settings.name;
      draft.pipelines.push_back({.settings = {.name = "$" + name}, .from = {{name}}});
    }
  };
  return config::load_revised(running, add_pipelines).plan;
}

std::vector<std::string> key_handed_on(const plan::Plan* probed, const std::string& source) {
  std::vector<std::string> key;
  if (probed != nullptr) {
    const auto found = std::ranges::find(probed->pipelines, "$" + source, &plan::Pipeline::name);
    std::ranges::transform(found->key, std::back_inserter(key), &plan::Assignment::name);
  }
  return key;
}

template <typename Texts>
void write_heard_texts(std::string_view name, const Texts& texts, JsonWriter& json) {
  json.key(name).begin_list();
  for (const auto& text : texts) {
    json.text(text);
  }
  json.end_list();
}

void write_heard_fields(const discover::Fields& fields, JsonWriter& json) {
  json.key("fields").begin_list();
  std::size_t written = 0;
  for (const auto& [path, facts] : fields) {
    if (written++ == kMostFieldsOffered) {
      break;
    }
    json.begin_object();
    json.key("name").text(path);
    write_heard_texts("kinds", facts.kinds, json);
    write_heard_texts("examples", facts.examples, json);
    json.key("is_time").boolean(facts.lag.count > 0);
    if (facts.numbers.count > 0) {
      json.key("least").value(Value::real(facts.numbers.least));
      json.key("greatest").value(Value::real(facts.numbers.greatest));
    }
    json.end_object();
  }
  json.end_list();
}

// Writes members into an object that is open. `pause` is the longest, in seconds.
void write_heard_facts(const discover::Family& family, JsonWriter& json) {
  discover::Range pauses;
  for (const discover::Family::Topic& topic : family.topics) {
    pauses.add(topic.facts->pauses);
  }
  control::write_count(json, "topics", family.topics.size());
  json.key("pause").value(Value::real(pauses.greatest));
  write_heard_fields(family.fields, json);
}

discover::Family all_that_came_to(const plan::Source& source, const discover::Survey& survey) {
  discover::Family all;
  // With `each`, a record's fields are not those of its message.
  for (const auto& [name, topic] : survey.topics()) {
    all.topics.push_back({name, &topic});
    for (const auto& [path, facts] : topic.fields) {
      if (source.each.empty()) {
        all.fields[path].add(facts);
      }
    }
  }
  for (const std::string& name : plan::wanted_fields(source)) {
    all.fields.try_emplace(name);
  }
  for (const plan::Assignment& field : source.fields) {
    all.fields[field.name] = {};
  }
  return all;
}

void write_heard_families(const plan::Plan& plan, const plan::Source& source,
                          const discover::Survey& survey, JsonWriter& json) {
  std::vector<discover::Family> families = discover::find_families(survey);
  families.resize(std::min(families.size(), kMostFamiliesOffered));
  for (const discover::Family& family : families) {
    json.begin_object();
    json.key("name").text(family.name);
    json.key("pattern").text(family.pattern);
    json.key("format").text(plan::traits_of(family.format).name);
    json.key("broker").text(source.broker == 0 ? "" : plan.broker_name(source.broker));
    write_heard_texts("exclude", family.exclude, json);
    write_heard_texts("key", family.levels, json);
    write_heard_facts(family, json);
    json.end_object();
  }
}

}  // namespace

Result<std::string> heard_topics(Value /*request*/, const std::string& state_folder) {
  const auto running = explain::running_plan(state_folder);
  if (!running) {
    return running.error();
  }
  const plan::Plan& plan = **running;
  std::deque<discover::Survey> surveys(plan.sources.size());
  if (!survey_journal(state_folder, plan, os::wall_now() - 6 * kHour, surveys)) {
    survey_journal(state_folder, plan, kFirstTime, surveys);
  }
  const std::shared_ptr<const plan::Plan> probed = with_pipeline_for_each_source(plan);
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("groups").begin_list();
  for (std::size_t i = 0; i < plan.sources.size(); ++i) {
    const plan::Source& source = plan.sources[i];
    if (source.name == plan::kHealthSource) {
      continue;
    }
    const std::vector<std::string> key = key_handed_on(probed.get(), source.name);
    if (key.empty() && source.broker != plan.inputs_broker() && !surveys[i].topics().empty() &&
        std::ranges::any_of(source.topics, &TopicPattern::has_unnamed_wildcard)) {
      write_heard_families(plan, source, surveys[i], json);
      continue;
    }
    json.begin_object();
    json.key("name").text(source.name);
    write_heard_texts("key", key, json);
    write_heard_facts(all_that_came_to(source, surveys[i]), json);
    json.end_object();
  }
  json.end_list();
  json.end_object();
  return text;
}

}  // namespace weir::console
