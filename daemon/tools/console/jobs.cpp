#include "console/jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/time_text.h"
#include "config/editor.h"
#include "console/simulate.h"
#include "console/test_entry.h"
#include "control/plan_json.h"
#include "control/protocol.h"
#include "explain/past.h"
#include "explain/why.h"
#include "explain/words.h"
#include "os/clocks.h"
#include "replay/test_run.h"

namespace weir::console {
namespace {

using explain::text_in;

// The member `back`, a duration, as a time before now.
Time beginning_of(Value request) {
  const Result<Duration> back = parse_duration(text_in(request, "back"));
  return back ? os::wall_now() - *back : kFirstTime;
}

Result<std::string> explain_key(Value request, const std::string& state_folder) {
  const Value key = request.member("key");
  return explain::why({.state_folder = state_folder,
                       .pipeline = text_in(request, "pipeline"),
                       .key = key.is_null() ? std::nullopt : std::optional(text_in(request, "key")),
                       .since = beginning_of(request),
                       .with_chart = true});
}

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

struct Job {
  std::string_view name;
  Result<std::string> (*run)(Value request, const std::string& state_folder);
};

constexpr auto kJobs = std::to_array<Job>({{"why", explain_key},
                                           {"draft", first_draft},
                                           {"check", check_text},
                                           {"simulate", simulate_text},
                                           {"test", make_test}});

}  // namespace

bool is_job(std::string_view name) { return std::ranges::count(kJobs, name, &Job::name) > 0; }

Result<std::string> do_job(std::string_view name, Value request, const std::string& state_folder) {
  check(is_job(name), "a worker was started for no job");
  return std::ranges::find(kJobs, name, &Job::name)->run(request, state_folder);
}

}  // namespace weir::console
