// What the simulator runs: a configuration, and the readings that it takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "simulation/dice.h"

namespace weir::test {

inline constexpr std::size_t kDevices = 3;
// The first raise and clear each device's alert. The last are sent when all is calm again.
inline constexpr std::size_t kOpeningReadings = 2 * kDevices;
inline constexpr std::size_t kClosingReadings = kDevices;

inline constexpr Duration kBeatEvery = 2 * kSecond;
inline constexpr Duration kBeatMissingAfter = 5 * kSecond;
inline constexpr Duration kLonerMissingAfter = 4 * kMinute;

struct Settings {
  std::string journal = "64MiB";
  Duration sync = 5 * kSecond;
  Duration snapshot_every = 0;  // 0 is `auto`.
  bool rate_limited = false;
  bool short_of_memory = false;
  bool has_plugin = false;

  static Settings draw(Dice& dice);
  bool journalled() const { return journal != "false"; }
  // `extended` adds a source and a pipeline that leave the others alone.
  std::string yaml(bool extended) const;
  std::string summary() const;
};

struct Reading {
  enum class Kind : std::uint8_t {
    kSensor,  // Goes through windows, a join, a pattern and an alert.
    kBulk,    // Part of a flood. It is only counted.
    kCrowd,   // Of a new key that takes much memory.
    kBeat,    // Of a sensor that never stops.
    kLoner,   // Of a sensor that speaks once.
    kBarred,  // Gives an output that no destination takes.
  };

  Kind kind = Kind::kSensor;
  std::size_t number = 0;  // Among all readings, in the order that they are sent.
  std::size_t device = 0;
  bool hot = false;
  std::size_t second = 0;  // The device's own time.
  std::size_t padding = 0;

  // Random, and small enough that all of them add up exactly in a double. So a sum of tokens tells
  // which readings it counts.
  static std::uint64_t token_of(std::size_t number);
  std::string topic() const;
  std::string payload() const;
  static std::size_t number_in(const std::string& payload);
};

// Those of the sensors.
std::vector<Reading> draw_readings(Dice& dice);

// Whether what is published there follows from the order of the readings alone. The other topics
// depend on when readings arrive, or on what room there is, and have checks of their own.
bool follows_from_order(std::string_view topic);

}  // namespace weir::test
