// The topics and payloads of Home Assistant's MQTT discovery. Each key is a device, each alert a
// problem sensor of it, and each field of its results a sensor.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/hash.h"
#include "integrations/key_observer.h"
#include "plan/plan.h"

namespace weir::integrations {

struct Entity {
  bool is_alert = false;
  std::string window;  // Its name, in a list of windows.
  std::string name;    // Of the alert or field.

  auto operator<=>(const Entity&) const = default;
};

// The numbers are part of the stored format.
enum class Reading : std::uint8_t { kText, kNumber, kTime };

// Ids are made from `status_topic`, the key and names alone, and so outlast restarts and edits.
class HomeAssistantDevice {
 public:
  // It borrows its arguments.
  HomeAssistantDevice(std::string_view prefix, std::string_view status_topic,
                      const plan::Pipeline& pipeline, const ObservedKey& key);

  std::string config_topic(const Entity& entity) const;
  // The sensors of one window share theirs.
  std::string state_topic(const Entity& entity) const;
  // The unit may be empty, and only a number shows it.
  std::string config(const Entity& entity, Reading reading, std::string_view unit) const;

 private:
  std::string id_of(const Entity& entity) const;
  std::string topic_of(const Entity& entity, std::string_view leaf) const;

  std::string_view prefix_;
  std::string_view status_topic_;
  std::string_view pipeline_;
  std::string label_;
  Fingerprint identity_;
};

}  // namespace weir::integrations
