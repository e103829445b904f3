// Where a simulated daemon's outputs go: two brokers, and the server behind the plugin's outputs.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "simulation/dice.h"
#include "simulation/far_side.h"
#include "world/world.h"

namespace weir::test {

class Destinations {
 public:
  static constexpr std::array<std::string_view, 3> kNames{"default", "cloud", "pager"};
  static constexpr std::size_t kBrokers = 2;  // They come first.

  Destinations(World& world, Dice& dice);

  void set_mood(std::size_t index, Mood mood);
  // A broker saves its retained messages, or restarts with the last that it saved, or with none.
  void save_retained(std::size_t index) { saved_.at(index) = broker(index).retained(); }
  void restart(std::size_t index, bool keeps_save);
  // The plugin's `send`.
  int page(const Broker::Publication& publication);
  void on_crash();

  Broker& broker(std::size_t index) { return world_.broker(std::string(kNames.at(index))); }
  const std::array<FarSide, kNames.size()>& sides() const { return sides_; }
  // What all of them have taken, in order.
  const std::vector<Broker::Publication>& taken() const { return taken_; }

  // Called for each publication, with the mood that met it.
  std::function<void(const Broker::Publication& publication, Mood mood)> on_met;

 private:
  void play_broker(std::size_t index);
  Mood meet(FarSide& side, const Broker::Publication& publication);

  World& world_;
  std::array<FarSide, kNames.size()> sides_;
  std::array<Broker::Retained, kBrokers> saved_;
  std::vector<Broker::Publication> taken_;
};

}  // namespace weir::test
