#include "control/queries.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/value_text.h"
#include "control/plan_json.h"
#include "control/table_json.h"
#include "control/unstored.h"
#include "engine/device_query.h"
#include "engine/notifications.h"
#include "input/command_text.h"
#include "service/problems.h"

namespace weir::control {
namespace {

// This is limited because the engine waits while they are described.
constexpr std::int64_t kUsualKeys = 20;
constexpr std::int64_t kMostKeys = 1000;

struct KeyRange {
  std::size_t skip = 0;
  std::size_t limit = 0;
};

Result<KeyRange, Failure> key_range_of(const Document& request) {
  const Value limit = request["limit"].is_null() ? Value::integer(kUsualKeys) : request["limit"];
  if (!limit.is(Type::kInt) || limit.as_int() < 1 || limit.as_int() > kMostKeys) {
    return Failure{Failure::Code::kBadRequest,
                   fmt::format("the limit must be from 1 to {}", kMostKeys)};
  }
  const Value skip = request["skip"].is_null() ? Value::integer(0) : request["skip"];
  if (!skip.is(Type::kInt) || !std::in_range<std::uint32_t>(skip.as_int())) {
    return Failure{Failure::Code::kBadRequest, "`skip` must be a count"};
  }
  return KeyRange{static_cast<std::size_t>(skip.as_int()),
                  static_cast<std::size_t>(limit.as_int())};
}

std::optional<std::string> text_if_given(Value value) {
  return value.is_null() ? std::nullopt : std::optional(to_text(value));
}

// How long a running engine has had no input.
Duration idle_time_of(const Subject& subject) {
  return subject.earlier != nullptr ? subject.wall - subject.machine.engine().now().wall : 0;
}

Outcome describe_devices(const Document& request, const Subject& subject) {
  using engine::DeviceQuery;
  // In the order of their enumerators.
  constexpr auto kOnly = std::to_array<std::string_view>({"all", "raised", "silent", "blind"});
  constexpr auto kOrders = std::to_array<std::string_view>({"worst", "name", "age"});
  const auto* only = std::ranges::find(kOnly, text_if_given(request["only"]).value_or("all"));
  const auto* order = std::ranges::find(kOrders, text_if_given(request["order"]).value_or("worst"));
  if (only == kOnly.end() || order == kOrders.end()) {
    return Failure{Failure::Code::kBadRequest,
                   "`only` must be all, raised, silent or blind, and `order` worst, name or age"};
  }
  const Result<KeyRange, Failure> range = key_range_of(request);
  if (!range) {
    return range.error();
  }
  std::string text;
  JsonWriter json(text);
  subject.machine.engine().list_devices(
      {.only = static_cast<DeviceQuery::Only>(only - kOnly.begin()),
       .order = static_cast<DeviceQuery::Order>(order - kOrders.begin()),
       .search = text_if_given(request["search"]).value_or(""),
       .group_by = text_if_given(request["group_by"]),
       .group = text_if_given(request["group"]),
       .skip = range->skip,
       .limit = range->limit},
      json, idle_time_of(subject));
  return text;
}

Outcome describe_state(const Document& request, const Subject& subject) {
  const Result<KeyRange, Failure> range = key_range_of(request);
  if (!range) {
    return range.error();
  }
  if (!request["pipeline"].is(Type::kText)) {
    return Failure{Failure::Code::kBadRequest, "name a `pipeline`"};
  }
  const engine::Engine& engine = subject.machine.engine();
  const std::string_view pipeline = request["pipeline"].as_text();
  const Duration later = idle_time_of(subject);
  std::string text;
  JsonWriter json(text);
  const Status described =
      request["command"].as_text() == "keys"
          ? engine.list_keys(pipeline, text_if_given(request["search"]).value_or(""), range->skip,
                             range->limit, json, later)
          : engine.describe_keys(pipeline, input::key_selector(request["key"]), range->limit, json,
                                 later);
  if (!described) {
    return Failure{Failure::Code::kRefused, described.error().message};
  }
  return text;
}

void list_pipelines(const engine::Stats& stats, bool engine::PipelineStats::* is_listed,
                    JsonWriter& json) {
  json.begin_list();
  for (const engine::PipelineStats& pipeline : stats.pipelines) {
    if (pipeline.*is_listed) {
      json.text(pipeline.name);
    }
  }
  json.end_list();
}

Outcome describe_latest_notices(const Subject& subject) {
  constexpr std::size_t kListed = 1000;
  constexpr std::size_t kWaitingSearched = 10'000;
  const auto entries = store::read_latest_entries(
      store::real_files(), subject.state_folder,
      subject.machine.alarm_log().latest(kWaitingSearched), kListed, input::is_notice_or_action);
  if (!entries) {
    return Failure{Failure::Code::kUnavailable, entries.error().message};
  }
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("history").begin_list();
  for (const store::LogEntry& entry : *entries) {
    json.raw(entry.json);
  }
  json.end_list();
  json.end_object();
  return text;
}

std::string describe_alarms(const Subject& subject) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  subject.machine.engine().describe_alerts(json.key("alerts"));
  const service::DaemonStatus status = subject.status();
  if (status.backlog_age >= kSecond) {
    json.key("backlog_age").real(to_seconds(status.backlog_age));
  }
  list_pipelines(status.engine, &engine::PipelineStats::quarantined, json.key("quarantined"));
  list_pipelines(status.engine, &engine::PipelineStats::paused, json.key("paused"));
  input::describe_losses(subject.machine.losses().all(), json.key("losses"));
  json.end_object();
  return text;
}

std::string describe_status(const service::DaemonStatus& status,
                            const service::DaemonStatus* earlier) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  service::write_status(status, earlier, json);
  json.key("problems").begin_list();
  for (const service::Problem& problem :
       service::find_problems(status, earlier != nullptr ? *earlier : status)) {
    json.begin_object();
    json.key("severity")
        .text(service::kProblemSeverities.at(static_cast<std::size_t>(problem.severity)));
    json.key("code").text(problem.code);
    json.key("subject").text(problem.subject);
    json.key("message").text(problem.message);
    json.key("advice").text(problem.advice);
    json.end_object();
  }
  json.end_list();
  json.end_object();
  return text;
}

std::string describe_notify(const Document& request, const engine::Notifications& notifications) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  if (request["alert"].is(Type::kText)) {
    const std::string key = request["key"].is_null() ? "" : to_text(request["key"]);
    json.key("told").begin_list();
    for (const std::string& sentence : notifications.explain(request["alert"].as_text(), key)) {
      json.text(sentence);
    }
    json.end_list();
  } else {
    notifications.describe(json.key("policies"));
  }
  json.end_object();
  return text;
}

std::string describe_plan(const plan::Plan& plan) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  write_plan(plan, json);
  json.key("configuration").text(plan.expanded);
  json.end_object();
  return text;
}

Outcome describe_subject(const Document& request, const Subject& subject) {
  const std::string_view command = request["command"].as_text();
  if (command == "status") {
    return describe_status(subject.status(), subject.earlier);
  }
  if (command == "state" || command == "keys") {
    return describe_state(request, subject);
  }
  if (command == "devices") {
    return describe_devices(request, subject);
  }
  if (command == "table") {
    return table_json(request, subject.machine.engine());
  }
  if (command == "plan") {
    return describe_plan(subject.machine.engine().plan());
  }
  if (command == "notify") {
    return describe_notify(request, subject.machine.engine().notifications());
  }
  if (command == "unstored") {
    return unstored_json(subject.machine,
                         {.open = request["open"] == Value::boolean(true),
                          .subjects = request["subjects"] == Value::boolean(true)});
  }
  if (request["history"] == Value::boolean(true)) {
    return describe_latest_notices(subject);
  }
  return describe_alarms(subject);
}

}  // namespace

bool is_query(std::string_view command) {
  return command == "status" || command == "state" || command == "keys" || command == "alerts" ||
         command == "plan" || command == "table" || command == "notify" || command == "unstored" ||
         command == "devices";
}

Outcome answer_query(const Document& request, const Subject& subject) {
  Outcome outcome = describe_subject(request, subject);
  if (outcome) {
    const bool running = subject.earlier != nullptr;
    const Time as_of = running ? subject.wall : subject.machine.engine().now().wall;
    std::string opening = object_of({{"running", Value::boolean(running)},
                                     {"as_of", Value::time(as_of)},
                                     {"age", Value::real(to_seconds(subject.wall - as_of))}});
    opening.back() = ',';
    outcome->replace(0, 1, opening);
  }
  return outcome;
}

}  // namespace weir::control
