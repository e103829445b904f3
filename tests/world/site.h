// Two simulated gateways on one clock, and the brokers that they share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "world/hub.h"
#include "world/world.h"

namespace weir::test {

class Site {
 public:
  static constexpr std::size_t kNodes = 2;

  explicit Site(std::uint64_t seed = 1);

  World& node(std::size_t index) { return nodes_.at(index); }
  Uplink& uplink(std::size_t index) { return uplinks_.at(index); }
  Hub& hub(const std::string& name = "default");
  // Of a node that runs.
  failover::NodeStatus status(std::size_t index);
  bool is(std::size_t index, failover::Role role);
  // Whether one serves and the other stands by, as both see it.
  bool is_paired();

  // Does one thing that is due, and returns whether there was any.
  bool act();
  void run_for(Duration duration);
  // Says whether it came true in time.
  bool run_until(const std::function<bool()>& condition, Duration timeout = kMinute);

  Duration elapsed() const { return elapsed_; }
  // Both nodes' logs and what was told, in order.
  const std::vector<std::string>& story() const { return story_; }
  void tell(const std::string& event);

 private:
  bool works(std::size_t index) { return !uplink(index).frozen && !uplink(index).busy; }

  std::mt19937_64 random_;
  Duration elapsed_ = 0;
  std::vector<std::string> story_;
  std::array<Uplink, kNodes> uplinks_;
  std::map<std::string, Hub> hubs_;
  std::array<World, kNodes> nodes_;  // Last, as their connections call the hubs.
};

}  // namespace weir::test
