#include "integrations/home_assistant.h"

#include <fmt/core.h>

#include "base/json_writer.h"
#include "base/text.h"

namespace weir::integrations {
namespace {

// For people who read topics. The hash is what tells two ids apart.
std::string readable_id(std::string_view words, Fingerprint identity) {
  constexpr std::size_t kLongestWords = 64;
  std::string slug = to_lower(words.substr(0, kLongestWords));
  for (char& letter : slug) {
    const bool is_plain = (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
    letter = is_plain ? letter : '_';
  }
  return fmt::format("weir_{}_{:016x}", slug, identity.bits());
}

// A JSON string is also one of Jinja's, so no name can end it. `None` means unknown.
void describe_sensor(const Entity& entity, Reading reading, std::string_view unit,
                     JsonWriter& json) {
  const std::string value = fmt::format("value_json.get({})", to_json(Value::text(entity.name)));
  if (reading == Reading::kNumber) {
    json.key("state_class").text("measurement");
    if (!unit.empty()) {
      json.key("unit_of_measurement").text(unit);
    }
    json.key("value_template").text("{{ " + value + " | float(None) }}");
  } else if (reading == Reading::kTime) {
    json.key("device_class").text("timestamp");
    json.key("value_template").text("{{ " + value + " }}");
  } else {
    json.key("value_template").text("{{ (" + value + " | string)[:255] }}");
  }
}

}  // namespace

HomeAssistantDevice::HomeAssistantDevice(std::string_view prefix, std::string_view status_topic,
                                         const plan::Pipeline& pipeline, const ObservedKey& key)
    : prefix_(prefix),
      status_topic_(status_topic),
      pipeline_(pipeline.name),
      label_(pipeline.key.empty() ? "Weir" : key.label()),
      identity_(Fingerprint().with(status_topic)) {
  for (std::size_t i = 0; i < pipeline.key.size(); ++i) {
    identity_ = identity_.with(pipeline.key[i].name).with(key.field_id(i));
  }
}

std::string HomeAssistantDevice::id_of(const Entity& entity) const {
  const std::string_view owner = entity.is_alert ? "" : pipeline_;  // An alert's name is unique.
  return readable_id(label_ + "_" + (entity.name.empty() ? std::string(owner) : entity.name),
                     identity_.with(owner).with(entity.window).with(entity.name));
}

std::string HomeAssistantDevice::topic_of(const Entity& entity, std::string_view leaf) const {
  return fmt::format("{}/{}/{}/{}", prefix_, entity.is_alert ? "binary_sensor" : "sensor",
                     id_of(entity), leaf);
}

std::string HomeAssistantDevice::config_topic(const Entity& entity) const {
  return topic_of(entity, "config");
}

std::string HomeAssistantDevice::state_topic(const Entity& entity) const {
  return topic_of(entity.is_alert ? entity : Entity{.window = entity.window}, "state");
}

std::string HomeAssistantDevice::config(const Entity& entity, Reading reading,
                                        std::string_view unit) const {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("name").text(entity.window.empty() ? entity.name : entity.name + " " + entity.window);
  json.key("unique_id").text(id_of(entity));
  json.key("state_topic").text(state_topic(entity));
  if (entity.is_alert) {
    json.key("device_class").text("problem");
    json.key("value_template").text("{{ value_json.state }}");
    json.key("payload_on").text("raised");
    json.key("payload_off").text("cleared");
    json.key("json_attributes_topic").text(state_topic(entity));
  } else {
    describe_sensor(entity, reading, unit, json);
  }
  json.key("availability_topic").text(status_topic_);
  json.key("qos").integer(1);
  json.key("device").begin_object();
  json.key("identifiers").begin_list();
  json.text(readable_id(label_, identity_));
  json.end_list();
  json.key("name").text(label_);
  json.end_object();
  json.key("origin").begin_object();
  json.key("name").text("Weir");
  json.end_object();
  json.end_object();
  return text;
}

}  // namespace weir::integrations
