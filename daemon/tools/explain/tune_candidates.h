// The settings that tuning tries, and its choice among them.
#pragma once

#include <span>
#include <vector>

#include "explain/alarm_score.h"
#include "explain/alert_variants.h"

namespace weir::explain {

struct Candidate {
  AlertVariant variant;
  AlarmScore score;
};

// The first is the alert as it is written. The others are ordered by `for`, and then from the least
// change in clearing to the greatest. `margins` are how far from the limit the readings were that
// ended a crossing.
std::vector<Candidate> list_candidates(const TunedAlert& tuned, Duration long_from,
                                       std::vector<double> margins);

// The one with the least delay among those that have no chatter and miss nothing. Null if there is
// none, or the alert as written has no chatter.
const Candidate* choose_candidate(const TunedAlert& tuned, std::span<const Candidate> candidates);

// Whether it is the first of the best ways to clear among those with its `for`.
bool is_best_of_its_wait(const Candidate& candidate, std::span<const Candidate> candidates);

}  // namespace weir::explain
