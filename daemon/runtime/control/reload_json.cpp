#include "control/reload_json.h"

#include <fmt/format.h>

#include <set>

#include "control/protocol.h"
#include "delivery/subscriptions.h"
#include "engine/tables.h"
#include "plan/columns.h"
#include "plan/overrides.h"
#include "plan/search.h"

namespace weir::control {
namespace {

using Names = std::set<std::string>;

template <typename Part>
Names names_of(const std::vector<Part>& parts) {
  Names names;
  for (const Part& part : parts) {
    names.insert(part.name);
  }
  return names;
}

Names filters_of(const plan::Plan& plan) {
  Names names;
  for (std::size_t broker = 0; broker < plan.brokers.size(); ++broker) {
    for (const mqtt::Subscription& subscription : delivery::subscriptions_of(plan, broker)) {
      names.insert(subscription.filter + " on " + plan.brokers[broker].name);
    }
  }
  return names;
}

void write_difference(JsonWriter& json, const Names& names, const Names& without) {
  json.begin_list();
  for (const std::string& name : names) {
    if (!without.contains(name)) {
      json.text(name);
    }
  }
  json.end_list();
}

void write_turnover(JsonWriter& json, const Names& old, const Names& next) {
  json.begin_object();
  write_difference(json.key("added"), next, old);
  write_difference(json.key("removed"), old, next);
  json.end_object();
}

void write_lost_overrides(const engine::Engine& engine, const plan::Plan& next, JsonWriter& json) {
  Arena arena;
  json.begin_list();
  for (std::size_t index = 0; index < engine.plan().tables.size(); ++index) {
    const plan::Table& table = engine.plan().tables[index];
    const plan::Overrides& overrides = engine.tables().overrides(index);
    const Result<std::size_t> successor = plan::table_named(next, table.name);
    const plan::Overrides kept = successor
                                     ? plan::carried_over(table, overrides, next.tables[*successor])
                                     : plan::Overrides();
    for (const auto& [name, cell] : overrides) {
      if (!kept.contains(name)) {
        json.begin_object();
        json.key("table").text(table.name);
        json.key("key").text(fmt::to_string(fmt::join(name.key, "/")));
        json.key("column").text(name.column);
        json.key("value").value(
            plan::written_cell(plan::find_column(table, name.column), cell.value.get(), arena));
        json.key("by").text(cell.who);
        json.end_object();
      }
    }
  }
  json.end_list();
}

}  // namespace

std::string reload_json(const service::Core& core, const ReloadRequest& request) {
  const std::shared_ptr<const plan::Plan>& next = request.plan;
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("valid").boolean(true);
  json.key("applied").boolean(!request.dry_run);
  json.key("backlog_age").integer(core.backlog_age() / kSecond);
  json.key("diagnostics_text").text(request.diagnostics);
  write_turnover(json.key("pipelines"), names_of(core.plan().pipelines), names_of(next->pipelines));
  write_turnover(json.key("policies"), names_of(core.plan().policies), names_of(next->policies));
  write_turnover(json.key("contacts"), names_of(core.plan().contacts), names_of(next->contacts));
  write_turnover(json.key("subscriptions"), filters_of(core.plan()), filters_of(*next));
  json.key("state").begin_list();
  for (const engine::StateChange& change : core.machine().engine().preview_reload(next)) {
    json.begin_object();
    json.key("pipeline").text(change.pipeline);
    json.key("piece").text(change.piece);
    json.key("kept").boolean(change.kept);
    write_count(json, "keys", change.keys);
    write_count(json, "alerts_raised", change.raised);
    json.end_object();
  }
  json.end_list();
  write_lost_overrides(core.machine().engine(), *next, json.key("cells_lost"));
  if (request.dry_run) {
    json.key("candidate").raw(request.candidate);
  }
  json.end_object();
  return text;
}

std::string refused_reload_json(std::string_view diagnostics) {
  return object_of({{"valid", Value::boolean(false)},
                    {"applied", Value::boolean(false)},
                    {"diagnostics_text", Value::text(diagnostics)}});
}

}  // namespace weir::control
