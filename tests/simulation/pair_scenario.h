// One seeded life of a failover pair. In a *fair* life each fault finds the pair in step, and
// nothing may be lost or done twice. In a *rough* one faults overlap, and the pair must only never
// publish from two nodes, and come to rest with its retained notices right.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "simulation/workload.h"
#include "world/site.h"

namespace weir::test {

class PairScenario {
 public:
  static constexpr Duration kTakeoverWithin = 5 * kSecond;

  PairScenario(std::uint64_t seed, bool rough);

  // Throws Broken.
  void play();

  std::size_t takeovers() const { return takeovers_; }
  std::string story() const;

 private:
  enum class Fault : std::uint8_t {
    kKill,
    kPowerCut,
    kFreeze,
    kCutOff,
    kStop,
    kHandover,
    kBreak,
    kBrokerRestart,
    kReload,
  };

  void start(std::size_t node);
  void note_output(std::size_t node);
  // Sends what is left of the readings and pulses for that long, and ends in the middle of things.
  void live(Duration duration);
  void strike(Fault fault, std::size_t node);
  void mend(std::size_t node);
  void fair_round();
  void rough_round();
  void await_pair();
  void judge_exactness();
  void judge_notices();
  std::size_t active();
  std::size_t reannouncements();

  Dice dice_;
  const bool rough_;
  const std::array<Settings, Site::kNodes> settings_;
  const std::vector<Reading> readings_;
  Site site_;
  std::size_t readings_sent_ = 0;
  std::size_t pulses_sent_ = 0;
  std::size_t takeovers_ = 0;
  std::string broken_;
};

}  // namespace weir::test
