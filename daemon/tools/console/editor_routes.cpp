// The routes that check, try and extend a draft, which is the request's `yaml`.
#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "base/time_text.h"
#include "config/editor.h"
#include "config/schema.h"
#include "config/yaml_text.h"
#include "console/heard.h"
#include "console/routes.h"
#include "console/simulate.h"
#include "console/test_entry.h"
#include "control/plan_json.h"
#include "control/protocol.h"
#include "explain/past.h"
#include "explain/words.h"
#include "expr/compiler.h"
#include "plan/aggregate.h"
#include "plugin/plugin.h"
#include "replay/test_run.h"

namespace weir::console {
namespace {

Result<std::string> draft_answer(const Result<std::string>& yaml) {
  if (!yaml) {
    return yaml.error();
  }
  return control::object_of({{"yaml", Value::text(*yaml)}});
}

void write_test_results(const std::shared_ptr<const plan::Plan>& plan, JsonWriter& json) {
  json.key("tests").begin_list();
  for (const plan::TestCase& test : plan->tests) {
    json.begin_object();
    json.key("name").text(test.name);
    json.key("differences").begin_list();
    for (const replay::Difference& difference : replay::run_test(plan, test).differences) {
      json.text(fmt::format("Message {} on {}: {}", difference.message, difference.topic,
                            difference.problem));
    }
    json.end_list();
    json.end_object();
  }
  json.end_list();
}

void write_draft_changes(const config::LoadedDraft& draft, JsonWriter& json) {
  json.key("changes").begin_list();
  for (const config::DraftChange& change : draft.changes) {
    json.begin_object();
    json.key("section").text(change.section);
    json.key("name").text(change.name);
    json.key("kind").text(change.kind);
    json.key("keys").begin_list();
    for (const std::string& key : change.keys) {
      json.text(key);
    }
    json.end_list();
    json.end_object();
  }
  json.end_list();
  json.key("file").text(draft.drop_in);
}

Result<Trial> trial_of(Value request, const std::string& state_folder) {
  const auto running = explain::running_plan_with_tables(state_folder);
  if (!running) {
    return running.error();
  }
  const config::Loaded loaded =
      config::load_draft(explain::text_in(request, "yaml"), **running).loaded;
  if (!loaded.plan) {
    return Error{"the draft has errors; mend them first"};
  }
  const Result<Duration> run_on = parse_duration(explain::text_in(request, "run_on"));
  const Value capture = request.member("capture");
  return Trial{.plan = loaded.plan,
               .running = *running,
               .capture = capture.is(Type::kText) ? std::optional(capture.as_text()) : std::nullopt,
               .since = beginning_of(request),
               .run_on = run_on ? *run_on : 0,
               .topic_part = std::string(trim(explain::text_in(request, "topic")))};
}

void write_names(std::string_view key, std::span<const std::string_view> names, JsonWriter& json) {
  json.key(key).begin_list();
  for (const std::string_view name : names) {
    json.text(name);
  }
  json.end_list();
}

// With it come the names that an expression can call, for completion.
Result<std::string> first_draft(Value /*request*/, const std::string& state_folder) {
  const auto running = explain::running_plan(state_folder);
  if (!running) {
    return running.error();
  }
  std::vector<std::string_view> functions = expr::function_names();
  std::vector<std::string_view> aggregates = plan::aggregate_names({});
  for (const plugin::PluginPtr& each : (*running)->plugins) {
    for (const auto& offered : each->registry.functions) {
      functions.emplace_back(offered.first);
    }
    for (const auto& offered : each->registry.aggregates) {
      aggregates.emplace_back(offered.first);
    }
  }
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("yaml").text(config::text_for_editor(**running));
  write_names("functions", functions, json);
  write_names("aggregates", aggregates, json);
  json.end_object();
  return text;
}

Result<std::string> configuration_schema(Value /*request*/, const std::string& /*state_folder*/) {
  return config::json_schema();
}

Result<std::string> check_draft(Value request, const std::string& state_folder) {
  const auto running = explain::running_plan(state_folder);
  if (!running) {
    return running.error();
  }
  const std::string yaml = explain::text_in(request, "yaml");
  config::LoadedDraft draft = config::load_draft(yaml, **running);
  // The tables' rows come from the snapshot, which is slow to read, and most errors show without.
  if (draft.loaded.plan && !(*running)->tables.empty()) {
    const auto whole = explain::running_plan_with_tables(state_folder);
    if (!whole) {
      return whole.error();
    }
    draft = config::load_draft(yaml, **whole);
  }
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  control::write_verdict(draft.loaded, json);
  json.key("running").text(config::text_for_editor(**running));
  if (draft.loaded.plan) {
    write_test_results(draft.loaded.plan, json);
    write_draft_changes(draft, json);
  }
  json.end_object();
  return text;
}

Result<std::string> simulate_draft(Value request, const std::string& state_folder) {
  const Result<Trial> trial = trial_of(request, state_folder);
  return trial ? simulate(*trial, state_folder) : trial.error();
}

Result<std::string> add_to_draft(Value request, const std::string& /*state_folder*/) {
  return draft_answer(config::add_to_sections(explain::text_in(request, "yaml"),
                                              explain::text_in(request, "addition")));
}

// The test expects what the draft publishes for `capture`.
Result<std::string> add_test_to_draft(Value request, const std::string& state_folder) {
  const Result<Trial> trial = trial_of(request, state_folder);
  const std::optional<TimeReading> until = read_time(request.member("until"));
  if (!trial || !until) {
    return trial ? Error{"`until` must be a time"} : trial.error();
  }
  const Result<std::vector<Arrived>> messages = read_capture(trial->capture.value_or(""), "");
  const Result<std::string> entry =
      messages ? test_entry(trial->plan, *messages, until->time, explain::text_in(request, "name"))
               : messages.error();
  if (!entry) {
    return entry.error();
  }
  return draft_answer(
      config::add_to_sections(explain::text_in(request, "yaml"), "tests:\n" + *entry));
}

constexpr auto kEditorRoutes = std::to_array<Route>({
    {.name = "draft", .needs = Right::kAct, .job = first_draft},
    {.name = "schema", .needs = Right::kAct, .job = configuration_schema},
    {.name = "heard", .needs = Right::kAct, .job = heard_topics},
    {.name = "check", .needs = Right::kAct, .job = check_draft},
    {.name = "simulate", .needs = Right::kAct, .job = simulate_draft},
    {.name = "add", .needs = Right::kAct, .job = add_to_draft},
    {.name = "test", .needs = Right::kAct, .job = add_test_to_draft},
});

}  // namespace

std::span<const Route> editor_routes() { return kEditorRoutes; }

}  // namespace weir::console
