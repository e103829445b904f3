// What the tests of the runtime share: one small configuration, and short ways to drive it.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "world/world.h"

namespace weir::test {

inline constexpr Duration kTimeToReadBack = 2 * kSecond;

using Lines = std::vector<std::string>;

// `count/D` numbers the readings of device D, and `hot/D` has the state of its alert.
inline std::string counting(const std::string& more = "", const std::string& threshold = "5") {
  return R"(
sources:
  sensors: {topic: "in/{device}"}
pipelines:
  count:
    from: sensors
    steps: [set: {n: total(1)}]
    to: {topic: "count/{device}", payload: "{n}"}
  hot:
    from: sensors
    steps: [alert: {when: value > )" +
         threshold + R"(}]
    to: {topic: "hot/{device}", payload: "{state}"}
)" + more;
}

// The alarm log of a daemon that runs, as JSON.
inline Lines logged_entries(World& world,
                            const std::function<bool(const store::LogEntry&)>& wanted) {
  constexpr std::size_t kAll = 100'000;
  const auto entries = store::read_latest_entries(
      world.disk(), World::kFolder, world.core().machine().alarm_log().latest(kAll), kAll, wanted);
  REQUIRE(entries);
  Lines lines;
  for (const store::LogEntry& entry : *entries) {
    lines.push_back(entry.json);
  }
  return lines;
}

class Rig {
 public:
  void start(const std::string& yaml = counting()) {
    REQUIRE(world.start(yaml));
    world.settle();
  }

  void start_and_read_back(const std::string& yaml = counting()) {
    start(yaml);
    world.run_for(kTimeToReadBack);
  }

  void restart(const std::string& yaml = counting()) {
    REQUIRE(world.stop());
    start(yaml);
  }

  void send(const std::string& payload, int times = 1, const std::string& topic = "in/a") {
    for (int count = 0; count < times; ++count) {
      world.broker().publish(topic, payload);
      world.settle();
    }
  }

  Lines on(const std::string& topic) { return world.broker().payloads_on(topic); }
  std::string last_on(const std::string& topic) {
    const Lines lines = on(topic);
    return lines.empty() ? "" : lines.back();
  }
  service::DaemonStatus status() { return world.core().status(); }

  World world;
};

}  // namespace weir::test
