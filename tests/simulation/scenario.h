// One seeded life of the daemon. While sensors send their readings, it meets crashes, power cuts,
// disk faults, floods, slow steps, stalls, crowds of new keys, destinations in every mood, lost
// retained messages, clock steps, reloads and restarts. Then all is calm, and verdict.h judges it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "simulation/allowance.h"
#include "simulation/destinations.h"
#include "simulation/dice.h"
#include "simulation/disk_faults.h"
#include "simulation/histories.h"
#include "simulation/plugin_hooks.h"
#include "simulation/workload.h"
#include "world/world.h"

namespace weir::test {

// How often each kind of thing happened.
using Tally = std::map<std::string, std::size_t>;

class Scenario {
 public:
  // The disk only pretends to sync the paths that hold `unsynced`, if that is given.
  explicit Scenario(std::uint64_t seed, std::string unsynced = "");
  Scenario(const Scenario&) = delete;
  Scenario& operator=(const Scenario&) = delete;
  ~Scenario() { world_.kill(); }

  // Before `play`: makes the story hold each reading that is applied, and each output.
  void tell_all() { tells_all_ = true; }
  // Throws Broken if the daemon fails on the way.
  void play();
  // After that: the sensor that never stopped falls silent too, and that much time passes.
  void fall_silent(Duration duration);

  World& world() { return world_; }
  Destinations& destinations() { return destinations_; }
  const Settings& settings() const { return settings_; }
  bool extended() const { return extended_; }
  // All that were sent, by number.
  const std::vector<Reading>& readings() const { return sent_; }
  const Histories& histories() const { return histories_; }
  const Allowance& allowance() const { return allowance_; }
  const Tally& tally() const { return tally_; }
  // A promise that broke during a call from the daemon, which must not throw. Empty if none did.
  const std::string& broken() const { return broken_; }
  // The settings, the faults and the daemon's log, in order.
  std::string story() const;

 private:
  // Each life has only some kinds of trouble, so that the common ones do not hide the rare.
  struct Troubles {
    bool crashes = false;
    bool power_cuts = false;
    bool disk_faults = false;
    bool floods = false;
    bool vast_flood = false;
    bool moods = false;
    bool barred_outputs = false;
    bool lost_retained = false;
    bool new_packet_ids = false;
  };

  void witness(std::size_t number, std::uint64_t sum);
  void note_output(const Broker::Publication& publication, Mood mood);

  void send(Reading reading);
  void go_on();
  void live(Duration duration);
  void revive();
  void restart_cleanly();
  void bury();
  void come_back();
  void calm_down();
  void wait_for_quiet();

  void disturb_process();
  void disturb_disk();
  void disturb_input();
  void disturb_destinations();
  void set_spell(DiskFaults::Spell spell);
  void flood();
  void lose_retained(std::size_t broker);
  void tell(std::string_view event, const std::string& detail = "");

  Dice dice_;
  const Settings settings_;
  Troubles troubles_;
  World world_;
  DiskFaults disk_;
  Destinations destinations_;
  Allowance allowance_;
  Histories histories_;
  std::optional<PluginHooks> hooks_;
  std::vector<Reading> sent_;
  Tally tally_;
  std::string broken_;

  bool tells_all_ = false;
  bool extended_ = false;
  bool disturbed_ = false;
  bool crashed_ = false;  // And it has not started since.
  bool beating_ = true;
  std::size_t crowd_ = 0;
  Duration step_takes_ = 0;  // For each reading of a flood.
  Duration busy_ = 0;        // The time that slow steps have taken.
};

}  // namespace weir::test
