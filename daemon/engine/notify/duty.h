// Who of a policy's contacts can be told at present.
#pragma once

#include <cstddef>
#include <vector>

#include "base/time.h"
#include "notify/surroundings.h"
#include "plan/notify.h"

namespace weir::notify {

struct Duty {
  std::vector<bool> routes;     // Whether each is on duty.
  std::vector<bool> on_duty;    // For each addressee: whether any of its routes is.
  std::vector<bool> available;  // For each addressee: it is on duty, and an output of it works.

  bool operator==(const Duty&) const = default;
};

Duty duty_at(const plan::Policy& policy, const Surroundings& around, Time wall);
// The first time after `wall` at which a schedule of the policy begins or ends, or kNever.
Time next_duty_edge(const plan::Policy& policy, const Surroundings& around, Time wall);
// When the addressee next goes on or off duty. It gives kNever if that is not in sight.
Time next_shift(const plan::Policy& policy, const Surroundings& around, std::size_t addressee,
                Time wall);

}  // namespace weir::notify
