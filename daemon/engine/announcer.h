// Keeps Home Assistant's picture of one pipeline true: it announces each entity once, publishes its
// state, and withdraws it when its key, field or alert is gone.
//
// States go to retained topics of their own. The output's topic may be shared between keys, hold
// any payload, or lie behind a filter, and each of those could show an alarm as over.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "base/pieces.h"
#include "engine/home_assistant.h"
#include "engine/world.h"

namespace weir::engine {

class Announcer {
 public:
  static constexpr std::size_t kMostSensors = 64;  // For one key.

  Announcer(Pipeline& pipeline, World& world, const plan::Output& output);

  std::size_t broker() const { return output_.broker; }
  // Whether an announcer for `output` would say just the same.
  bool serves(const plan::Output& output) const;

  // A record that leaves the pipeline.
  void take_result(Key& key, const Record& record);
  // A notice as its alert made it.
  void take_notice(Key& key, const Record& notice);

  // The rest may not be called while a step runs.

  // Announces the key's alerts that have had no notice yet, so that they show as fine.
  void introduce(Key& key);
  // The broker may have lost what it retained. Alerts are announced now, and sensors with their
  // next value.
  void repeat();
  void withdraw(Key& key);
  // Before a reload: withdraws what the pipeline's heir, if any, will not announce.
  void yield_to(Pipeline* heir);

  void save(const Key& key, PieceWriter& pieces) const;
  void restore(const Key& key, PieceReader& pieces);
  std::size_t bytes(const Key& key) const;

 private:
  struct Announcement {
    Reading reading = Reading::kText;
    bool is_current = false;  // As far as is known, the broker has it.
  };

  using Entities = std::map<Entity, Announcement>;

  struct OwnAlert {
    Entity entity;
    const Layout* notice = nullptr;
    std::size_t step = 0;
    std::size_t index = 0;
  };

  HomeAssistantDevice device_of(const Key& key) const;
  bool is_measurement(const Member& field, bool of_window) const;
  std::string_view unit_of(const Entity& entity) const;
  bool offers(const Entity& entity) const;
  void announce(Key& key, const Entity& entity, Value sample);
  void withdraw_unless_offered(Key& key, const Announcer* heir);
  void publish(std::string_view topic, std::string_view payload, bool urgent);

  Pipeline& pipeline_;
  World& world_;
  plan::Output output_;
  Fingerprint meaning_;
  std::uint64_t units_hash_ = 0;  // 0 for no units.
  std::vector<OwnAlert> alerts_;
  absl::flat_hash_map<std::uint64_t, Entities> announced_;  // By the key's number.
};

}  // namespace weir::engine
