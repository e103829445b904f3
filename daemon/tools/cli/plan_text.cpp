#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/plural.h"
#include "base/text.h"
#include "cli/plan_report.h"
#include "delivery/subscriptions.h"
#include "plan/describe.h"
#include "plan/search.h"
#include "plan/table_rows.h"
#include "plugin/input.h"

namespace weir::cli {
namespace {

// Headings, each over rows of a label and a value.
class PlanPage {
 public:
  explicit PlanPage(const plan::Plan& plan) : plan_(plan) {}

  std::string render() && {
    for (std::size_t i = 0; i < plan_.brokers.size(); ++i) {
      add_broker(i);
    }
    for (const plan::Source& source : plan_.sources) {
      add_source(source);
    }
    for (const plan::Table& table : plan_.tables) {
      add_table(table);
    }
    for (const plan::Schedule& schedule : plan_.schedules) {
      add_schedule(schedule);
    }
    for (const plan::Pipeline& pipeline : plan_.pipelines) {
      add_pipeline(pipeline);
    }
    for (const plan::Contact& contact : plan_.contacts) {
      heading("contact " + contact.name);
      add_outputs("to", contact.outputs);
    }
    for (const plan::Policy& policy : plan_.policies) {
      add_policy(policy);
    }
    add_settings();
    text_ += fmt::format(
        "\nThe configuration is valid: {}, {}, {}.\n", counted(plan_.sources.size(), "source"),
        counted(plan_.pipelines.size(), "pipeline"), counted(plan_.tests.size(), "test"));
    return std::move(text_);
  }

 private:
  void heading(const std::string& title) { text_ += (text_.empty() ? "" : "\n") + title + "\n"; }

  void row(std::string_view label, std::string_view value) {
    if (!value.empty()) {
      text_ += fmt::format("  {:<11}{}\n", label, printable(value, value.size()));
    }
  }

  void add_broker(std::size_t index) {
    const plan::Broker& broker = plan_.brokers[index];
    heading("broker " + broker.name);
    row("url", broker.url);
    for (const mqtt::Subscription& wanted : delivery::subscriptions_of(plan_, index)) {
      row("subscribe", fmt::format("{} (QoS {})", wanted.filter, wanted.qos));
    }
    row("status", broker.status_topic);
    row("commands", broker.command_topic);
  }

  void add_table(const plan::Table& table) {
    heading("table " + table.name);
    row("file", table.path);
    row("query", table.query);
    row("key", fmt::to_string(fmt::join(table.key, ", ")));
    row("columns", fmt::to_string(fmt::join(table.rows->columns(), ", ")));
    std::vector<std::string_view> editable;
    for (const plan::Column& column : table.columns) {
      if (column.editable) {
        editable.emplace_back(column.name);
      }
    }
    row("editable", fmt::to_string(fmt::join(editable, ", ")));
    row("rows", std::to_string(table.rows->size()));
  }

  void add_schedule(const plan::Schedule& schedule) {
    using plan::Timetable;
    heading("schedule " + schedule.name);
    row("timezone", schedule.written.zone().name());
    row("table", schedule.table ? plan_.tables[*schedule.table].name : "");
    const Timetable week = schedule.written.weekly();
    std::string_view label = "each week";
    const Time first = week.next_edge(Timetable::kMonday - 1);
    if (first == kNever) {
      row(label, week.contains(Timetable::kMonday) ? "all the time" : "");
    }
    for (Time edge = first; edge < Timetable::kMonday + (7 * kDay); edge = week.next_edge(edge)) {
      if (week.contains(edge)) {
        row(std::exchange(label, ""),
            Timetable::weekly_text(edge) + " to " + Timetable::weekly_text(week.next_edge(edge)));
      }
    }
  }

  void add_source(const plan::Source& source) {
    heading("source " + source.name);
    for (const auto& input : plan_.inputs) {
      if (input->source == source.name) {
        row("input", input->address());
      }
    }
    for (const TopicPattern& topic : source.topics) {
      row("topic", topic.text() + on_broker(source.broker));
    }
    for (const TopicPattern& topic : source.exclude) {
      row("exclude", topic.text());
    }
    row("format",
        source.name == plan::kHealthSource ? "built in" : plan::traits_of(source.format).name);
    for (const plan::Path& path : source.each) {
      row("each", plan::describe(path));
    }
    row("decodes", fmt::to_string(fmt::join(plan::wanted_fields(source), ", ")));
    for (const plan::Assignment& field : source.fields) {
      row("field", plan::describe(field));
    }
    row("time", source.time ? fmt::format("{}, believed from {} behind arrival to {} ahead",
                                          source.time->text(), format_duration(source.max_behind),
                                          format_duration(source.max_ahead))
                            : "arrival");
    row("timezone", source.timezone ? source.timezone->name() : "");
    if (source.dedupe) {
      row("dedupe", source.dedupe->text() + " within " + format_duration(source.dedupe_within));
    }
    if (source.dedupe_by) {
      std::string fields;
      for (const expr::Expression& field : *source.dedupe_by) {
        fields += (fields.empty() ? "" : ", ") + field.text();
      }
      row("dedupe_by", "[" + fields + "]");
    }
    add_outputs("rejects", source.rejects);
  }

  void add_pipeline(const plan::Pipeline& pipeline) {
    heading("pipeline " + pipeline.name);
    for (const plan::Input& input : pipeline.inputs) {
      row(input.joined ? "with" : "from", plan::name_of(input, plan_));
    }
    std::vector<std::string> key;
    key.reserve(pipeline.key.size());
    for (const plan::Assignment& field : pipeline.key) {
      key.push_back(plan::describe(field));
    }
    const std::string bounds =
        plan::has_keyed_state(pipeline)
            ? fmt::format("at most {}; ttl {}", pipeline.max_keys, format_duration(pipeline.ttl))
            : "no state";
    row("key", key.empty() ? "none: all records share one state"
                           : fmt::format("{} ({})", fmt::join(key, ", "), bounds));
    row("clock",
        fmt::format("{} time, delay {}, idle {}", pipeline.device_time ? "device" : "arrival",
                    format_duration(pipeline.delay), format_duration(pipeline.idle)));
    for (const plan::Step& step : pipeline.steps) {
      std::string_view label = step.kind;
      for (const std::string& line : step.description) {
        row(std::exchange(label, ""), line);
      }
    }
    if (!pipeline.exit->is_open()) {
      std::vector<std::string_view> names;
      std::ranges::transform(pipeline.exit->fields(), std::back_inserter(names),
                             &Layout::Field::name);
      row("gives", fmt::to_string(fmt::join(names, ", ")));
    }
    add_outputs("to", pipeline.outputs);
    row("to", pipeline.outputs.empty() ? "no output" : "");
    add_outputs("rejects", pipeline.rejects);
  }

  void add_policy(const plan::Policy& policy) {
    heading("notify " + policy.name);
    row("alerts", policy.alerts.empty() ? "all" : fmt::to_string(fmt::join(policy.alerts, ", ")));
    row("where", policy.where ? policy.where->text() : "");
    row("group", fmt::format("by [{}], wait {}, every {}", fmt::join(policy.group_by, ", "),
                             format_duration(policy.wait), format_duration(policy.every)));
    for (const plan::Route& route : policy.routes) {
      row("to", plan::describe(route, policy, plan_));
    }
    row("repeat", policy.repeat ? format_duration(*policy.repeat) : "");
    row("chatter", format_duration(policy.chatter));
    row("link", policy.link);
  }

  void add_outputs(std::string_view label, std::span<const plan::Output> outputs) {
    for (const plan::Output& output : outputs) {
      if (const plan::HistoryTable* table = output.table()) {
        row(label, fmt::format("table {} (kept {})", table->name,
                               table->keep == kNever ? "forever" : format_duration(table->keep)));
        continue;
      }
      std::string how = output.is_mqtt() ? fmt::format("QoS {}", output.qos()) : "by a plugin";
      if (const std::optional<bool> retain = output.retain(); retain && output.is_mqtt()) {
        how += *retain ? ", retained" : ", not retained";
      }
      if (!output.discovery_prefix().empty()) {
        how += fmt::format(", announced under {}", output.discovery_prefix());
      }
      if (output.expire) {
        how += ", expires after " + format_duration(*output.expire);
      }
      row(label, fmt::format("{}{} ({})", output.topic.text(), on_broker(output.broker()), how));
      row("", output.payload ? "as " + output.payload->text() : "");
    }
  }

  void add_settings() {
    const plan::State& state = plan_.state;
    const plan::Limits& limits = plan_.limits;
    heading("settings");
    row("state",
        fmt::format("journal {}, sync {}, recover_within {}, write_budget {}, snapshot_every {}",
                    state.journal > 0 ? plan::describe_size(state.journal) : "false",
                    state.sync > 0 ? format_duration(state.sync) : "always",
                    format_duration(state.recover_within),
                    state.write_budget ? plan::describe_size(*state.write_budget) : "none",
                    state.snapshot_every ? format_duration(*state.snapshot_every) : "auto"));
    row("limits",
        fmt::format("payload {}, depth {}, queue {}, memory {}",
                    plan::describe_size(limits.payload), limits.depth,
                    plan::describe_size(limits.queue), plan::describe_size(limits.memory)));
  }

  std::string on_broker(std::size_t broker) const {
    return plan_.brokers.size() > 1 ? " on " + std::string(plan_.broker_name(broker)) : "";
  }

  const plan::Plan& plan_;
  std::string text_;
};

}  // namespace

std::string plan_as_text(const plan::Plan& plan) { return PlanPage(plan).render(); }

}  // namespace weir::cli
