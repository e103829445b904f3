// The routes that look far back: charts of the history, the report, and tuning.
#include <algorithm>
#include <array>
#include <deque>

#include "console/archive_access.h"
#include "console/routes.h"
#include "explain/past.h"
#include "explain/tune.h"
#include "explain/words.h"
#include "os/clocks.h"
#include "plan/search.h"
#include "report/key_history.h"
#include "report/report.h"
#include "report/table_scan.h"

namespace weir::console {
namespace {

using explain::text_in;

// Absent for empty text too.
std::optional<std::string> given_text(Value request, std::string_view name) {
  std::string text = text_in(request, name);
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

// The names of the history's tables, and the keys of the one asked for, or else of the first.
Result<std::string> list_history(Value request, const std::string& state_folder) {
  Result<report::Archive> archive = open_archive(state_folder, {.subjects = true});
  if (!archive) {
    return archive.error();
  }
  const std::vector<report::TableSubject>& tables = archive->tables();
  auto chosen = std::ranges::find(tables, text_in(request, "table"), &report::TableSubject::name);
  chosen = chosen == tables.end() ? tables.begin() : chosen;
  Result<std::vector<report::Key>> keys = std::vector<report::Key>();
  if (!tables.empty()) {
    keys = report::TableScan(*archive, *chosen).keys_before(kLastTime);
  }
  if (!keys) {
    return keys.error();
  }
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("tables").begin_list();
  for (const report::TableSubject& table : tables) {
    json.text(table.name);
  }
  json.end_list();
  json.key("table").text(tables.empty() ? std::string() : chosen->name);
  json.key("keys").begin_list();
  for (const report::Key& key : *keys) {
    json.text(report::key_label(key));
  }
  json.end_list();
  json.end_object();
  return text;
}

Result<std::string> chart_history(Value request, const std::string& state_folder) {
  const auto period =
      report::Period::read({.since = text_in(request, "back"), .timezone = "UTC"}, os::wall_now());
  const auto running = explain::running_plan(state_folder);
  if (!period || !running) {
    return period ? running.error() : period.error();
  }
  Result<report::Archive> archive = open_archive(state_folder, {.subjects = true});
  if (!archive) {
    return archive.error();
  }
  std::deque<control::Answer> answers;  // The cells borrow from them.
  const auto cell = [&](const std::string& table, const std::string& row,
                        const std::string& column) {
    const control::Answer& answer = answers.emplace_back(explain::ask_or_recall(
        state_folder, control::request_line(
                          "table", {{"table", Value::text(table)}, {"key", Value::text(row)}})));
    const auto rows = explain::items_of(answer ? (*answer)["result"].member("rows") : Value());
    return rows.empty() ? Value() : rows.front().member("cells").member(column);
  };
  return report::key_history_json(
      *archive, {text_in(request, "table"), text_in(request, "key"), *period, **running, cell});
}

// With a `format`, the whole report as `{text}`. Without, as JSON and with no readings.
Result<std::string> write_report(Value request, const std::string& state_folder) {
  constexpr std::size_t kExcursionsListed = 100;
  const Time now = os::wall_now();
  const auto period = report::Period::read({.since = text_in(request, "since"),
                                            .month = text_in(request, "month"),
                                            .timezone = text_in(request, "timezone")},
                                           now);
  Result<report::Archive> archive = open_archive(state_folder, {.subjects = true});
  if (!period || !archive) {
    return period ? archive.error() : period.error();
  }
  const std::string format = text_in(request, "format");
  Result<report::Report> made = format.empty() ? report::make_alarm_report(*archive, *period, now)
                                               : report::make_report(*archive, *period, "", now);
  if (!made) {
    return made.error();
  }
  if (!format.empty()) {
    const std::string text = format == "csv" ? report_csv(*made) : report_html(*made);
    return control::object_of({{"text", Value::text(text)}});
  }
  const std::size_t count = made->alarms.excursions.size();
  for (std::size_t place = count - std::min(count, kExcursionsListed); place < count; ++place) {
    made->other_excursions.push_back(place);
  }
  made->alarms.changes.clear();
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  control::write_count(json, "excursion_count", count);
  json.key("report").raw(report_json(*made));
  json.end_object();
  return text;
}

// Each level that has a `when`. Its `level` is empty if the alert has no other.
Result<std::string> list_tunable(Value /*request*/, const std::string& state_folder) {
  const auto running = explain::running_plan(state_folder);
  if (!running) {
    return running.error();
  }
  std::string text;
  JsonWriter json(text);
  const auto write_levels = [&](const plan::Alert& alert) {
    for (const plan::AlertLevel& level : alert.levels) {
      const auto severity = plan::kSeverityNames.at(static_cast<std::size_t>(level.severity));
      json.raw(
          control::object_of({{"alert", Value::text(alert.name)},
                              {"level", Value::text(alert.levels.size() > 1 ? severity : "")}}));
    }
  };
  json.begin_object();
  json.key("alerts").begin_list();
  for (const plan::Pipeline& pipeline : (*running)->pipelines) {
    for (const plan::Step& step : pipeline.steps) {
      std::ranges::for_each(plan::alerts_of(step), write_levels);
    }
  }
  json.end_list();
  json.end_object();
  return text;
}

Result<std::string> tune_alert(Value request, const std::string& state_folder) {
  const auto running = explain::running_plan_with_tables(state_folder);
  if (!running) {
    return running.error();
  }
  const auto tuned =
      explain::TunedAlert::find(**running, text_in(request, "alert"), given_text(request, "level"));
  if (!tuned) {
    return tuned.error();
  }
  return explain::tune(*tuned, {.key = given_text(request, "key")},
                       explain::journal_recording(state_folder, beginning_of(request), *running));
}

constexpr auto kHistoryRoutes = std::to_array<Route>({
    {.name = "stored", .needs = Right::kLook, .job = list_history},
    {.name = "series", .needs = Right::kLook, .job = chart_history},
    {.name = "report", .needs = Right::kLook, .job = write_report},
    {.name = "tunable", .needs = Right::kLook, .job = list_tunable},
    {.name = "tune", .needs = Right::kLook, .job = tune_alert},
});

}  // namespace

std::span<const Route> history_routes() { return kHistoryRoutes; }

}  // namespace weir::console
