// What the table of guarantees lets the daemon lose. It is worked out from the settings and from
// the faults that the simulator injected, and never from what the daemon says of itself.
//
// All times are the world's uptime, which passes only while the daemon has nothing left to do. So
// whatever was due by a time has been done once the uptime has gone beyond it.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "simulation/workload.h"

namespace weir::test {

class Allowance {
 public:
  // The daemon tries the disk again, and then a snapshot closes the gap.
  static constexpr Duration kTimeToHeal = 16 * kSecond;

  explicit Allowance(Settings settings) : settings_(std::move(settings)) {}

  // The daemon has acknowledged the reading.
  void taken(std::size_t number, Duration now) { unsaved_.push_back({number, now}); }
  // A notice has left for it.
  void announced(std::size_t number);
  void disk_fails(Duration now);
  void disk_works(Duration now);
  void started(Duration now);
  // The daemon has run until now.
  void lived(Duration now);
  void stopped_cleanly() { unsaved_.clear(); }
  void crashed(Duration now, bool power_cut);
  void retained_lost() { notices_repeat_ = true; }

  // Until the daemon has had time to heal.
  bool disk_is_suspect() const { return faulty_since_.has_value(); }
  bool had_disk_fault() const { return had_disk_fault_; }
  // The readings that a crash may have taken out of the state, at least for a time.
  const std::set<std::size_t>& at_risk() const { return at_risk_; }
  bool may_lose(std::size_t number) const {
    return at_risk_.contains(number) && !announced_.contains(number);
  }
  // Whether the daemon had reason to send a notice again under a new id.
  bool notices_repeat() const { return notices_repeat_; }

 private:
  struct Taken {
    std::size_t number = 0;
    Duration at = 0;
  };

  std::optional<Duration> unsafe_since(Duration now, bool power_cut) const;

  const Settings settings_;
  std::vector<Taken> unsaved_;  // Since the last clean stop.
  std::optional<Duration> faulty_since_;
  std::optional<Duration> healing_since_;
  bool had_disk_fault_ = false;
  bool notices_repeat_ = false;
  std::set<std::size_t> at_risk_;
  std::set<std::size_t> announced_;
};

}  // namespace weir::test
