// Which filters each broker's session should hold, and which it may hold still. MQTT cannot list a
// session's filters, so those of earlier runs are kept in the state folder until they are dropped.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "mqtt/filters.h"
#include "plan/plan.h"
#include "store/folder.h"

namespace weir::delivery {

// Both nodes of a pair subscribe to it along with their sources.
inline std::string mark_topic(const plan::Failover& pair) { return pair.topic + "/mark"; }

// What the plan's sources and commands need from one of its brokers, without overlap.
std::vector<mqtt::Subscription> subscriptions_of(const plan::Plan& plan, std::size_t broker);

class SessionFilters {
 public:
  explicit SessionFilters(const store::Folder& folder);

  // Before subscribing. Returns every filter that the session may hold from before.
  std::vector<std::string> add(const std::string& broker,
                               std::span<const mqtt::Subscription> subscriptions);
  // The broker has confirmed that the session holds these and no others.
  void confirm(const std::string& broker, std::span<const mqtt::Subscription> subscriptions);
  // Whether the broker has confirmed some filter, also in an earlier run.
  bool has_subscribed(const std::string& broker) const { return subscribed_.contains(broker); }

 private:
  void save() const;

  const store::Folder& folder_;
  std::map<std::string, std::set<std::string>> filters_;
  std::set<std::string> subscribed_;  // Brokers.
};

}  // namespace weir::delivery
