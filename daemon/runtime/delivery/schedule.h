// Which output goes to a sink next, and when.
//
// While the far side takes what it is sent, outputs go as fast as the sink accepts them. A refusal
// holds the lane of the refused output, the suspect, and leaves open whether the trouble is that
// message's or everybody's. Until something is taken again, outputs therefore go one at a time, in
// rounds. A round first retries the oldest suspect, so that a far side which has recovered gets
// everything in order, and then tries one other output, the probe. Rounds back off from 250 ms to
// 30 s, but follow each other sooner while there are outputs that have never been tried.
//
// Once a probe is taken, the rest flows again. A suspect that is then refused once more is either
// blamed (see evidence.h) or set aside, with a back-off of its own that holds up only its lane.
//
// A refusal that should pass, such as HTTP's 500, blames nothing, but may never pass for one
// notice. Once that has lasted two minutes the notice is stuck: each time that it is refused, a
// later notice of its lane is tried, so that it cannot silence its alarm for good.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "delivery/evidence.h"
#include "delivery/sink.h"
#include "store/sink_queue.h"

namespace weir::delivery {

// The pause after this many failures in a row: 250 ms, doubling up to 30 s.
Duration back_off(int failures);

// One output on its way to the far side.
struct Attempt {
  enum class Role : std::uint8_t {
    kOrdinary,  // With any other role, it is the only attempt under way.
    kLead,      // The first of a round.
    kNewProbe,  // The second of a round, never tried before.
    kOldProbe,
    kRetry,  // Of a suspect that was set aside, or of a notice behind one that is stuck.
  };

  store::OutputRef output;
  Role role = Role::kOrdinary;
  std::uint64_t taken_before = 0;
  MessageSize size;
};

class Schedule {
 public:
  // The next attempt; or else when to ask again, unless an answer or an output comes first.
  struct Next {
    std::optional<Attempt> attempt;
    Time at = kNever;
  };

  // `in_order` is as for DeliveryLoop.
  explicit Schedule(bool in_order) : in_order_(in_order) {}

  // `idle` says that no attempt is under way. An attempt that is not made after all is answered
  // with kUntried.
  Next next(store::SinkQueue& queue, Time now, bool idle);
  // Settles the output or puts it back. Returns whether it was blamed, and so dropped.
  bool answer(store::SinkQueue& queue, const Attempt& attempt, const Answer& answer, Time now);
  void forget_refusals(store::SinkQueue& queue);
  // Also ends a pause that the far side has asked for.
  void restart(store::SinkQueue& queue);

  // The far side's reason, if it has taken nothing since its last failure.
  const std::string& failure() const { return failure_; }
  bool is_out_of_reach() const { return verdict_ == Verdict::kFailed; }
  // The lanes that wait while others flow, and the far side's latest reason for that.
  std::size_t lanes_set_aside() const { return aside_.size(); }
  const std::string& reason_set_aside() const { return reason_set_aside_; }

 private:
  using Role = Attempt::Role;

  struct Suspect {
    store::OutputRef output;
    Time since = 0;  // Its first refusal.
    Evidence evidence;
    bool is_stuck = false;
    bool yields_turn = false;  // The next retry is that of a notice behind it.
    bool released = false;     // Another was taken, and so it is tried again in its natural turn.
    Time due = 0;              // If it is set aside.
    // The furthest output behind it that has been refused too.
    std::optional<store::OutputRef> furthest_follower;
    // When its lane last gave an old probe, and which.
    std::uint64_t last_turn = 0;
    std::optional<store::OutputRef> last_probe;
  };
  using Suspects = std::map<std::uint64_t, Suspect>;  // By lane.

  Attempt attempt(const store::OutputRef& output, Role role) const;
  Next next_retry(store::SinkQueue& queue, Time now);
  Next next_round(store::SinkQueue& queue, Time now);
  std::optional<Attempt> new_probe(const store::SinkQueue& queue, Time now) const;
  std::optional<Attempt> old_probe(const store::SinkQueue& queue, Time now);
  static std::optional<store::OutputRef> overtaker(const store::SinkQueue& queue,
                                                   const Suspect& suspect, Time now);
  const Suspect* lead() const;
  static bool may_be_overtaken(const Suspect& suspect);
  void drop_stale_suspects(store::SinkQueue& queue);

  void on_unreached(store::SinkQueue& queue, const Attempt& attempt, Time now);
  void hasten_notices();
  void on_success(store::SinkQueue& queue, bool is_proof, Time now);
  bool on_refusal(store::SinkQueue& queue, const Attempt& attempt, const Answer& answer, Time now);
  void on_follower_refused(const Attempt& attempt, const Answer& answer, Time now);
  void on_failure(const Attempt& attempt, const Answer& answer, const Evidence& evidence, Time now);
  void blame(store::SinkQueue& queue, const Suspect& suspect, Time now);
  void end_rounds();

  Suspect* find(std::uint64_t lane);
  void set_aside(Suspect suspect, Time due);
  void erase(std::uint64_t lane);
  void forget(store::SinkQueue& queue, std::uint64_t lane);

  const bool in_order_;
  TrackRecord record_;
  Suspects open_;  // Few: those of one window, and one for each round since.
  Suspects aside_;
  std::set<std::pair<Time, std::uint64_t>> due_;  // The lanes of `aside_`.
  Time retry_at_ = kFirstTime;                    // For any of those.
  Time silent_until_ = kFirstTime;                // At the far side's wish.
  std::string reason_set_aside_;

  // Since the last success.
  std::string failure_;
  int rounds_ = 0;  // That began because their pause was over.
  int new_probes_ = 0;
  Time round_at_ = kFirstTime;
  Time early_round_at_ = kFirstTime;  // If there is a new probe.
  Verdict verdict_ = Verdict::kTaken;
  bool uses_probes_ = false;
  bool owes_probe_ = false;
  std::uint64_t turns_ = 0;
};

}  // namespace weir::delivery
