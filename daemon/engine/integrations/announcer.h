// Keeps Home Assistant's picture of one pipeline true: it announces each entity once, publishes its
// state, and withdraws it when its key, field or alert is gone.
//
// States go to retained topics of their own. The output's topic may be shared between keys,
// hold any payload, or lie behind a filter, and each of those could show an alarm as over.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "integrations/home_assistant.h"
#include "integrations/key_observer.h"

namespace weir::integrations {

// Whether one announcer serves both outputs.
bool announce_alike(const plan::Output& one, const plan::Output& other);

class Announcer final : public KeyObserver {
 public:
  static constexpr std::size_t kMostSensors = 64;  // For one key.

  Announcer(const plan::Plan& plan, const plan::Pipeline& pipeline, const plan::Output& output);

  void take_result(const ObservedKey& key, const Record& record) override;
  void take_notice(const ObservedKey& key, const Record& notice) override;
  // Announces the key's alerts that have had no notice yet, so that they show as fine.
  void introduce(const ObservedKey& key) override;
  // Alerts are announced again at once, and sensors with their next value.
  void connected(const ObservedKey& key, std::size_t broker) override;
  void withdraw(const ObservedKey& key) override;
  // Withdraws what no successor will announce.
  void yield_to(const ObservedKey& key,
                std::span<const std::unique_ptr<KeyObserver>> successors) override;
  void save(std::uint64_t key, PieceWriter& pieces) const override;
  void restore(std::uint64_t key, PieceReader& pieces) override;
  std::size_t bytes(std::uint64_t key) const override;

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

  HomeAssistantDevice device_of(const ObservedKey& key) const;
  bool is_measurement(const Member& field, bool of_window) const;
  std::string_view unit_of(const Entity& entity) const;
  bool offers(const Entity& entity) const;
  void announce(const ObservedKey& key, const Entity& entity, Value sample);
  void withdraw_unless_offered(const ObservedKey& key, const Announcer* successor);

  const plan::Pipeline& pipeline_;
  std::string_view status_topic_;
  plan::Output output_;
  std::map<std::string, std::string> units_;
  Fingerprint meaning_;
  std::uint64_t units_hash_ = 0;  // 0 for no units.
  std::vector<OwnAlert> alerts_;
  absl::flat_hash_map<std::uint64_t, Entities> announced_;  // By the key's number.
};

}  // namespace weir::integrations
