// The step `alert`: one Alarm for each of its alerts and each key. It emits only notices.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "plan/alert.h"
#include "steps/occurrence.h"
#include "steps/shelve_plans.h"
#include "steps/step.h"

namespace weir::steps {

// What an alert has seen across its keys, to tell the user of a `when` that can never be true.
struct Sight {
  bool ever_known = false;
  std::uint32_t unknowns = 0;       // Records for which `when` was null, until it first was not;
  std::vector<std::string> fields;  // and their fields.
};

// One alert's tie to the world beyond a key. No call re-enters a step.
class AlertLink {
 public:
  virtual ~AlertLink() = default;

  // kNever while an alert that this one names in `unless` is raised for the key. Otherwise when the
  // last of them ended, if that was during this input.
  // For `no_data`, a stale alarm of the same device does not count; see Alarm::is_stale.
  virtual Time inhibited_until(std::span<const Value> key, bool no_data) = 0;
  // The alert is no longer raised or has gone stale, so those that it inhibits must be reviewed.
  virtual void released(std::span<const Value> key) = 0;
  // It may have been raised, cleared, shelved, held back or let go.
  virtual void reviewed(std::span<const Value> key) = 0;
  virtual void announced(std::span<const Value> key, const Record& notice) = 0;
  // How it stands has changed at `time`, and no notice says so.
  virtual void held_back(std::span<const Value> key, const Occurrence& occurrence, Time time,
                         Value message) = 0;
  // Its shelve is about to end, because the time is up.
  virtual void shelve_expired(std::span<const Value> key, const Occurrence& occurrence) = 0;
  // `when` was null for a record with these fields, and has never been anything else.
  virtual void saw_unknown(Value fields) = 0;
  virtual void planned_shelve_began(std::span<const Value> key, const PlannedShelve& shelve) = 0;

  Sight sight;
};

}  // namespace weir::steps
