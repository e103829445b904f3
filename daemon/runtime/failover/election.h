// Decides which node leads. The broker is the arbiter: it puts all beats in one order, and a node
// that hears its own beat has heard every beat before it.
//
// A node claims the lead once a beat of its own comes back that it sent after a whole `timeout`
// without a leader or a better node, or after the other node was heard not to lead. It leads if its
// claim comes back before any other. It then holds a lease, shorter than `timeout`, that only its
// own returning beats renew. So a frozen or cut-off leader has stopped before it is replaced.
//
// It reads no clock: times are the node's monotonic ones.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"
#include "failover/wire.h"

namespace weir::failover {

class Election {
 public:
  // `epoch` is that of the node's saved state.
  Election(std::uint64_t node, std::uint64_t epoch, Duration timeout, Time now)
      : node_(node), timeout_(timeout), highest_(epoch), quiet_since_(now), echoed_at_(now) {}

  // Call it on connecting. Beats from before may have been missed.
  void listen(Time now);
  void hear_own(const Beat& beat, Time now);
  void hear_other(const Beat& beat, const Standing& own, Time now);
  // Lets a lease or a claim lapse.
  void step(Time now);

  // Gives up any lead or claim, and makes no new claim before `rest_until`.
  void resign(std::string_view reason, Time now, Time rest_until = kFirstTime);
  void set_fit(bool fit) { fit_ = fit; }

  Stance stance(Time now) const;
  bool leads() const { return stance_ == Stance::kLeading; }
  std::uint64_t term() const { return term_; }
  // When `step` ends the lead or the claim; else kNever.
  Time lease_end() const { return lease_end_; }
  // Whether a beat sent now would lead to a claim, where the last one will not.
  bool wants_probe(Time last_sent, Time now) const {
    return may_claim(now, now) && !may_claim(last_sent, now);
  }
  bool is_deaf(Time now) const { return now - echoed_at_ > timeout_; }
  // Why it last gave up the lead.
  std::string_view reason() const { return reason_; }

 private:
  Duration lease() const { return timeout_ * 4 / 5; }
  bool may_claim(Time probe_sent, Time now) const;
  void defer(Time now);

  const std::uint64_t node_;
  const Duration timeout_;
  Stance stance_ = Stance::kWilling;
  bool fit_ = true;
  std::uint64_t term_ = 0;
  std::uint64_t highest_;
  Time quiet_since_;
  Time vacant_since_ = kNever;  // Since when nobody else is known to want the lead.
  Time echoed_at_;
  Time rest_until_ = kFirstTime;
  Time lease_end_ = kNever;
  std::string reason_;
};

}  // namespace weir::failover
