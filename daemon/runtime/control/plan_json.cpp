#include "control/plan_json.h"

#include <functional>

#include "delivery/subscriptions.h"
#include "plan/describe.h"
#include "plan/search.h"
#include "plan/table_rows.h"

namespace weir::control {
namespace {

// Durations are in seconds.
class PlanJson {
 public:
  PlanJson(const plan::Plan& plan, JsonWriter& json) : plan_(plan), json_(json) {}

  void write() {
    std::size_t index = 0;
    objects("brokers", plan_.brokers, [&](const plan::Broker& /*broker*/) { broker(index++); });
    objects("sources", plan_.sources, [&](const plan::Source& each) { source(each); });
    objects("tables", plan_.tables, [&](const plan::Table& table) {
      json_.key("name").text(table.name);
      json_.key("file").value(table.path.empty() ? Value() : Value::text(table.path));
      texts("key", table.key);
      if (table.rows) {
        texts("columns", table.rows->columns());
        json_.key("rows").integer(static_cast<std::int64_t>(table.rows->size()));
      }
    });
    objects("schedules", plan_.schedules, [&](const plan::Schedule& schedule) {
      json_.key("name").text(schedule.name);
      json_.key("timezone").text(schedule.written.zone().name());
      json_.key("table").value(schedule.table ? Value::text(plan_.tables[*schedule.table].name)
                                              : Value());
    });
    objects("pipelines", plan_.pipelines, [&](const plan::Pipeline& each) { pipeline(each); });
    objects("contacts", plan_.contacts, [&](const plan::Contact& contact) {
      json_.key("name").text(contact.name);
      outputs("to", contact.outputs);
    });
    objects("notify", plan_.policies, [&](const plan::Policy& each) { policy(each); });
    texts("tests", plan_.tests, &plan::TestCase::name);
  }

 private:
  template <typename Items, typename WriteMembers>
  void objects(std::string_view name, const Items& items, const WriteMembers& write_members) {
    json_.key(name).begin_list();
    for (const auto& item : items) {
      json_.begin_object();
      write_members(item);
      json_.end_object();
    }
    json_.end_list();
  }

  template <typename Items, typename TextOf = std::identity>
  void texts(std::string_view name, const Items& items, const TextOf& text_of = {}) {
    json_.key(name).begin_list();
    for (const auto& item : items) {
      json_.text(std::invoke(text_of, item));
    }
    json_.end_list();
  }

  // An expression or a template; null if there is none.
  template <typename Code>
  void code(std::string_view name, const std::optional<Code>& compiled) {
    json_.key(name).value(compiled ? Value::text(compiled->text()) : Value());
  }

  void seconds(std::string_view name, std::optional<Duration> duration) {
    json_.key(name).value(duration ? Value::real(to_seconds(*duration)) : Value());
  }

  void broker(std::size_t index) {
    json_.key("name").text(plan_.brokers[index].name);
    json_.key("url").text(plan_.brokers[index].url);
    objects("subscriptions", delivery::subscriptions_of(plan_, index),
            [&](const mqtt::Subscription& subscription) {
              json_.key("filter").text(subscription.filter);
              json_.key("qos").integer(subscription.qos);
            });
  }

  void source(const plan::Source& source) {
    json_.key("name").text(source.name);
    json_.key("broker").value(
        source.topics.empty() ? Value() : Value::text(plan_.broker_name(source.broker)));
    texts("topics", source.topics, &TopicPattern::text);
    texts("exclude", source.exclude, &TopicPattern::text);
    json_.key("format").text(plan::traits_of(source.format).name);
    texts("each", source.each, [](const plan::Path& path) { return plan::describe(path); });
    texts("decodes", plan::wanted_fields(source));
    texts("fields", source.fields,
          [](const plan::Assignment& field) { return plan::describe(field); });
    code("time", source.time);
    json_.key("retained").text(plan::describe(source.retained));
    code("dedupe", source.dedupe);
    outputs("rejects", source.rejects);
  }

  void pipeline(const plan::Pipeline& pipeline) {
    json_.key("name").text(pipeline.name);
    texts("from", pipeline.inputs,
          [&](const plan::Input& input) { return plan::name_of(input, plan_); });
    texts("key", pipeline.key, &plan::Assignment::name);
    json_.key("clock").text(pipeline.device_time ? "device" : "arrival");
    seconds("delay", pipeline.delay);
    seconds("idle", pipeline.idle);
    seconds("max_skew", pipeline.max_skew);
    seconds("ttl", pipeline.ttl);
    json_.key("max_keys").integer(static_cast<std::int64_t>(pipeline.max_keys));
    objects("steps", pipeline.steps, [&](const plan::Step& step) {
      json_.key("step").text(step.kind);
      texts("description", step.description);
      texts("alerts", plan::alerts_of(step), &plan::Alert::name);
    });
    outputs("to", pipeline.outputs);
    outputs("rejects", pipeline.rejects);
  }

  void policy(const plan::Policy& written) {
    json_.key("name").text(written.name);
    texts("alerts", written.alerts);
    code("where", written.where);
    texts("group_by", written.group_by);
    seconds("wait", written.wait);
    seconds("every", written.every);
    texts("to", written.routes,
          [&](const plan::Route& route) { return plan::describe(route, written, plan_); });
    seconds("repeat", written.repeat);
    seconds("chatter", written.chatter);
  }

  void outputs(std::string_view name, std::span<const plan::Output> all) {
    objects(name, all, [&](const plan::Output& output) {
      json_.key("topic").text(output.topic.text());
      json_.key("broker").text(plan_.brokers[output.broker()].name);
      json_.key("qos").integer(output.qos());
      const std::optional<bool> retain = output.retain();
      json_.key("retain").value(retain ? Value::boolean(*retain) : Value());
      code("payload", output.payload);
      seconds("expire", output.expire);
      if (const plan::HistoryTable* table = output.table()) {
        json_.key("table").text(table->name);
        seconds("keep", table->keep == kNever ? std::nullopt : std::optional(table->keep));
      }
      if (!output.discovery_prefix().empty()) {
        json_.key("discovery_prefix").text(output.discovery_prefix());
      }
    });
  }

  const plan::Plan& plan_;
  JsonWriter& json_;
};

void write_diagnostic(const config::Diagnostic& diagnostic, JsonWriter& json) {
  const bool is_error = diagnostic.level == config::Diagnostic::Level::kError;
  json.begin_object();
  json.key("level").text(is_error ? "error" : "warning");
  json.key("file").text(diagnostic.file);
  json.key("line").integer(static_cast<std::int64_t>(diagnostic.line));
  json.key("column").integer(static_cast<std::int64_t>(diagnostic.column));
  json.key("message").text(diagnostic.message);
  json.key("help").text(diagnostic.mend);
  if (!diagnostic.included_at.empty()) {
    json.key("included_at").begin_list();
    for (const std::string& place : diagnostic.included_at) {
      json.text(place);
    }
    json.end_list();
  }
  json.end_object();
}

}  // namespace

void write_verdict(const config::Loaded& loaded, JsonWriter& json) {
  json.key("valid").boolean(loaded.plan != nullptr);
  json.key("diagnostics").begin_list();
  for (const config::Diagnostic& diagnostic : loaded.diagnostics) {
    write_diagnostic(diagnostic, json);
  }
  json.end_list();
}

void write_plan(const plan::Plan& plan, JsonWriter& json) { PlanJson(plan, json).write(); }

}  // namespace weir::control
