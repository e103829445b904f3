// WEIR_SEEDS=N plays the first N seeds, and WEIR_SEEDS=FIRST-LAST a range of them.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

#include "simulation/pair_scenario.h"
#include "simulation/promise.h"
#include "simulation/scenario.h"
#include "simulation/verdict.h"

namespace weir::test {
namespace {

struct SeedRange {
  std::uint64_t first = 1;
  std::uint64_t last = 1;
};

SeedRange seeds_to_play(std::uint64_t usual) {
  const char* given = secure_getenv("WEIR_SEEDS");
  if (given == nullptr) {
    return {1, usual};
  }
  const std::string text = given;
  const std::size_t dash = text.find('-');
  if (dash == std::string::npos) {
    return {1, std::stoull(text)};
  }
  return {std::stoull(text), std::stoull(text.substr(dash + 1))};
}

TEST_CASE("the delivery promise holds through every kind of trouble") {
  const SeedRange seeds = seeds_to_play(30);
  Tally tally;
  for (std::uint64_t seed = seeds.first; seed <= seeds.last; ++seed) {
    INFO("play it again with WEIR_SEEDS=", seed, "-", seed);
    Scenario scenario(seed);
    if (seeds.first == seeds.last) {
      scenario.tell_all();
    }
    try {
      scenario.play();
      judge(scenario, tally);
    } catch (const Broken& broken) {
      FAIL_CHECK(broken.promise, (seeds.first == seeds.last ? "\n" + scenario.story() : ""));
    }
  }
  std::string report;
  for (const auto& [event, count] : tally) {
    report += fmt::format("\n{:9} {}", count, event);
  }
  MESSAGE("what the seeds met:", report);
}

TEST_CASE("a failover pair keeps its promises, under fair faults and rough ones") {
  const SeedRange seeds = seeds_to_play(6);
  std::uint64_t takeovers = 0;
  for (std::uint64_t seed = seeds.first; seed <= seeds.last; ++seed) {
    INFO("play it again with WEIR_SEEDS=", seed, "-", seed);
    PairScenario scenario(seed, seed % 3 == 0);
    try {
      scenario.play();
    } catch (const Broken& broken) {
      FAIL_CHECK(broken.promise, (seeds.first == seeds.last ? "\n" + scenario.story() : ""));
    }
    takeovers += scenario.takeovers();
  }
  CHECK(takeovers >= seeds.last - seeds.first);
}

// The first promise that any of a few seeds finds broken.
std::optional<std::string> broken_without_syncing(const std::string& path) {
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    try {
      Scenario scenario(seed, path);
      scenario.play();
      Tally tally;
      judge(scenario, tally);
    } catch (const Broken& broken) {
      return broken.promise;
    }
  }
  return std::nullopt;
}

TEST_CASE("the simulator notices when a sync is taken out") {
  CHECK(broken_without_syncing(".log"));
  CHECK(broken_without_syncing("state.db"));
}

}  // namespace
}  // namespace weir::test
