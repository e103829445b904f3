#include "failover/election.h"

#include <algorithm>
#include <tuple>

namespace weir::failover {

void Election::listen(Time now) {
  defer(now);
  echoed_at_ = now;
}

void Election::defer(Time now) {
  quiet_since_ = now;
  vacant_since_ = kNever;
}

void Election::resign(std::string_view reason, Time now, Time rest_until) {
  if (leads()) {
    reason_ = reason;
  }
  stance_ = Stance::kWilling;
  lease_end_ = kNever;
  rest_until_ = std::max(rest_until_, rest_until);
  defer(now);
}

void Election::step(Time now) {
  if (now >= lease_end_) {
    const bool led = leads();
    resign("its beats have not come back from the broker in time", now);
    vacant_since_ = led ? now : kNever;  // It will hear of any successor before its next beat.
  }
}

bool Election::may_claim(Time probe_sent, Time now) const {
  return stance_ == Stance::kWilling && fit_ && now >= rest_until_ &&
         probe_sent >= std::min(quiet_since_ + timeout_, vacant_since_);
}

void Election::hear_own(const Beat& beat, Time now) {
  step(now);
  echoed_at_ = now;
  if (may_claim(beat.sent, now)) {
    stance_ = Stance::kClaiming;
    term_ = ++highest_;
    lease_end_ = now + lease();
  } else if (stance_ >= Stance::kClaiming && beat.stance >= Stance::kClaiming &&
             beat.term == term_) {
    stance_ = Stance::kLeading;
    lease_end_ = std::min(beat.sent, now) + lease();
  }
}

void Election::hear_other(const Beat& beat, const Standing& own, Time now) {
  highest_ = std::max({highest_, beat.term, beat.standing.epoch});
  if (leads()) {
    const bool outranks = beat.term > term_ || (beat.stance == Stance::kLeading &&
                                                beat.term == term_ && beat.node > node_);
    if (beat.stance >= Stance::kClaiming && outranks) {
      resign("the other node has claimed a later epoch", now);
    }
  } else if (beat.stance >= Stance::kClaiming ||
             (beat.stance == Stance::kWilling &&
              std::tie(beat.standing, beat.node) > std::tie(own, node_))) {
    resign({}, now);
  } else {
    vacant_since_ = std::min(vacant_since_, now);
  }
}

Stance Election::stance(Time now) const {
  return stance_ == Stance::kWilling && (!fit_ || is_deaf(now)) ? Stance::kUnfit : stance_;
}

}  // namespace weir::failover
