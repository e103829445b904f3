#include <fmt/format.h>

#include "base/text.h"
#include "config/read_plugins.h"
#include "config/readers.h"

namespace weir::config {
namespace {

constexpr Key kPayloadKey{"payload", kTemplate, "", "What to send; by default the record as JSON"};
constexpr Key kOutputFormatKey{"format", kChoice, "auto",
                               "With `csv`, a message is a row whose cells are quoted and defused",
                               "auto csv"};
constexpr Key kExpireKey{"expire", kPeriod, "",
                         "A message that has waited this long is never sent"};

constexpr auto kOutputKeys = std::to_array<Key>({
    safe({"topic", kTemplate, "", "Where to publish; {expr} inserts a value"}),
    safe({"broker", kText, "", "The broker's name; by default the first"}),
    safe({"qos", kChoice, "1", "The MQTT quality of service", "0 1 2"}),
    safe({"retain", kBoolean, "", "Whether the broker keeps the message; by default only notices"}),
    safe(kPayloadKey),
    safe(kOutputFormatKey),
    safe(kExpireKey),
    safe({"discovery", kBoolean, "false",
          "Whether to announce results and alerts to Home Assistant"}),
    safe({"discovery_prefix", kTopic, "homeassistant",
          "The topic under which Home Assistant looks"}),
    safe({"units", kFields, "", "The unit of each field that is a sensor in Home Assistant"}),
    safe({"table", kText, "", "In place of `topic`: a table of the history file"}),
    safe({"keep", kPeriod, "30d", "How long the table keeps a row", "forever"}),
});

constexpr auto kPluginOutputKeys = std::to_array<Key>({
    {"name", kText, "", "Tells its queue from that of another output of its kind"},
    {"topic", kTemplate, "", "Passed to the plugin; by default the pipeline's name"},
    kPayloadKey,
    kOutputFormatKey,
    kExpireKey,
});

// Empty if nothing is.
std::string_view what_is_wrong_with_table_name(std::string_view written) {
  const std::string name = to_lower(written);
  if (name.empty() || name.front() < 'a' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    return "must be a letter, and then letters, digits and `_`";
  }
  if (name.starts_with("sqlite_")) {
    return "cannot start with `sqlite_`, which is SQLite's own";
  }
  return name.ends_with("_live") ? "cannot end in `_live`, which names a table's live view" : "";
}

std::optional<plan::draft::Output> read_table_output(const Section& section) {
  section.refuse("topic broker qos retain payload format expire discovery discovery_prefix units",
                 "does not go with `table`", "make two outputs of them, in a list");
  const std::optional<std::string> name = section.text("table");
  if (!name) {
    return std::nullopt;
  }
  if (const std::string_view flaw = what_is_wrong_with_table_name(*name); !flaw.empty()) {
    section.refuse("table", flaw);
    return std::nullopt;
  }
  plan::HistoryTable table{.name = *name};
  if (section.says("keep", "forever")) {
    table.keep = kNever;
  } else {
    section.read("keep", table.keep);
  }
  return plan::draft::Output{
      .settings = {.to = std::move(table)},
      .topic = {{.text_after = fmt::format("{}/{}", plan::kHistoryQueue, *name)},
                section.origin("table")}};
}

std::string read_discovery_prefix(const Section& section) {
  if (!section.has("discovery")) {
    section.refuse("discovery_prefix units", "needs `discovery: true`");
  }
  const std::string prefix = section.text("discovery_prefix").value_or("homeassistant");
  return section.quantity("discovery") == 1 ? prefix : "";
}

std::map<std::string, std::string> read_units(const Section& section) {
  const Section::Given* given = section.find("units");
  if (given == nullptr || given->value->is(Node::Kind::kBroken)) {
    return {};
  }
  if (!given->value->is(Node::Kind::kMap)) {
    section.refuse("units", "must be a map of fields to units", "write `units: {temp: °C}`");
  }
  std::map<std::string, std::string> units;
  for (const auto& [field, unit] : given->value->entries) {
    if (unit->is(Node::Kind::kScalar) && !unit->text.empty()) {
      units.emplace(field->text, unit->text);
    } else if (!unit->is(Node::Kind::kBroken)) {
      section.report().error(*field, "this field needs a unit, such as °C or \"%\"");
    }
  }
  return units;
}

std::optional<plan::draft::Output> read_mqtt_output(const Section& section,
                                                    const plan::draft::Plan& plan) {
  section.refuse("keep", "needs `table`");
  plan::draft::Output output{.payload = section.text_template("payload")};
  plan::MqttTopic mqtt{.broker = read_broker_name(section, plan),
                       .discovery_prefix = read_discovery_prefix(section),
                       .units = read_units(section)};
  section.read("format", output.is_csv);
  section.read("qos", mqtt.qos);
  section.read("retain", mqtt.retain);
  section.read("expire", output.settings.expire);
  if (std::optional<plan::draft::Template> topic = section.text_template("topic")) {
    output.topic = std::move(*topic);
    output.settings.to = std::move(mqtt);
    return output;
  }
  if (section.understood()) {
    section.report().error(section.title(), "an output needs `topic`",
                           "say where to publish, or name a `table` or a plugin's output");
  }
  return std::nullopt;
}

}  // namespace

constexpr Keys kOutputSection{
    .name = "output", .what = "an output", .keys = kOutputKeys, .shorthand = "topic"};
constexpr Keys kPluginOutputSection{"plugin_output", "a plugin's output", kPluginOutputKeys};

std::vector<plan::draft::Output> read_outputs(const Section& owner, std::string_view key,
                                              const plan::draft::Plan& plan) {
  std::vector<plan::draft::Output> outputs;
  for (const Node* node : owner.items(key)) {
    if (const auto found = read_plugin_output(*node, owner, key, outputs, plan); !found.empty()) {
      outputs.insert(outputs.end(), found.begin(), found.end());
      continue;
    }
    const Section::Given& given = *owner.find(key);
    const Section section(*node, kOutputSection, owner.report(),
                          node == given.value ? given.name : nullptr);
    if (key == "rejects") {
      section.refuse("discovery", "does not go with `rejects`");
    }
    if (std::optional<plan::draft::Output> output =
            section.has("table") ? read_table_output(section) : read_mqtt_output(section, plan)) {
      outputs.push_back(std::move(*output));
    }
  }
  return outputs;
}

void provide_status_topics(plan::draft::Plan& plan) {
  for (const plan::draft::Pipeline& pipeline : plan.pipelines) {
    for (const plan::draft::Output& output : pipeline.outputs) {
      if (!output.settings.discovery_prefix().empty()) {
        std::string& topic = plan.settings.brokers[output.settings.broker()].status_topic;
        topic = topic.empty() ? "weir/status" : topic;
      }
    }
  }
}

}  // namespace weir::config
