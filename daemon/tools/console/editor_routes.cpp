// The routes that check and try a draft.
#include <fmt/core.h>

#include <array>

#include "base/time_text.h"
#include "config/editor.h"
#include "console/routes.h"
#include "console/simulate.h"
#include "console/test_entry.h"
#include "control/plan_json.h"
#include "control/protocol.h"
#include "explain/past.h"
#include "explain/words.h"
#include "replay/test_run.h"

namespace weir::console {
namespace {

using explain::text_in;

Result<std::string> first_draft(Value /*request*/, const std::string& state_folder) {
  const auto plan = explain::running_plan_with_tables(state_folder);
  if (!plan) {
    return plan.error();
  }
  const std::string yaml = config::text_for_editor(**plan);
  return control::object_of({{"yaml", Value::text(yaml)}});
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

Result<std::string> check_text(Value request, const std::string& /*state_folder*/) {
  const config::Loaded loaded = config::load_from_editor(text_in(request, "yaml"));
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  control::write_verdict(loaded, json);
  if (loaded.plan) {
    write_test_results(loaded.plan, json);
  }
  json.end_object();
  return text;
}

Result<Trial> trial_of(Value request) {
  const config::Loaded loaded = config::load_from_editor(text_in(request, "yaml"));
  if (!loaded.plan) {
    return Error{"the configuration has errors; mend them first"};
  }
  const Result<Duration> run_on = parse_duration(text_in(request, "run_on"));
  const Value capture = request.member("capture");
  return Trial{.plan = loaded.plan,
               .capture = capture.is(Type::kText) ? std::optional(capture.as_text()) : std::nullopt,
               .since = beginning_of(request),
               .run_on = run_on ? *run_on : 0,
               .topic_part = text_in(request, "topic")};
}

Result<std::string> simulate_text(Value request, const std::string& state_folder) {
  const Result<Trial> trial = trial_of(request);
  return trial ? simulate(*trial, state_folder) : trial.error();
}

Result<std::string> make_test(Value request, const std::string& /*state_folder*/) {
  const Result<Trial> trial = trial_of(request);
  const std::optional<TimeReading> until = read_time(request.member("until"));
  if (!trial || !until) {
    return trial ? Error{"`until` must be a time"} : trial.error();
  }
  const Result<std::vector<Arrived>> messages = read_capture(trial->capture.value_or(""), "");
  const Result<std::string> entry =
      messages ? test_entry(trial->plan, *messages, until->time, text_in(request, "name"))
               : messages.error();
  if (!entry) {
    return entry.error();
  }
  return control::object_of({{"yaml", Value::text(*entry)}});
}

constexpr auto kEditorRoutes = std::to_array<Route>({
    {.name = "draft", .needs = Right::kAct, .job = first_draft},
    {.name = "check", .needs = Right::kAct, .job = check_text},
    {.name = "simulate", .needs = Right::kAct, .job = simulate_text},
    {.name = "test", .needs = Right::kAct, .job = make_test},
});

}  // namespace

std::span<const Route> editor_routes() { return kEditorRoutes; }

}  // namespace weir::console
