// One node of a failover pair, as a state machine: it is told what was heard and what the time is,
// and says what the daemon should be doing. One thread uses it, and times are monotonic.
//
//   Election -> Leader -> Feed ---- stream ----> Replica <- Follower <- Election
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "failover/election.h"
#include "failover/follower.h"
#include "failover/leader.h"
#include "failover/status.h"
#include "plan/settings.h"

namespace weir::failover {

class Node {
 public:
  static constexpr int kBeatsInTimeout = 10;

  enum class Duty : std::uint8_t {
    kNone,
    kListen,  // Read the sources into the InputMatcher.
    kServe,   // Take input, and send outputs.
  };

  // What it takes to make the state a leader's.
  struct Takeover {
    std::vector<InputMatcher::Heard> lacking;
    std::optional<Follower::Clock> clock;
    bool is_copy = false;       // The state was made from another node's session.
    bool may_be_stale = false;  // Another leader may have announced what it does not know of.
  };

  // Outputs may leave if their input is `before` that position, `until` that time.
  struct Permit {
    Position before = 0;
    Time until = 0;

    bool operator==(const Permit&) const = default;
  };

  // Gets the name of the node that is then active.
  using Done = std::function<void(const Result<std::string>& active)>;

  Node(NodeContext& daemon, InputMatcher& matcher, const plan::Failover& settings, std::uint64_t id,
       Lineage lineage, Manifest manifest, Time now);

  // These are about the control connection, which brings the beats and frames.
  void on_connected(Time now);
  void on_disconnected(std::string_view cause, Time now);
  void hear_beat(std::string_view bytes, Time now);
  void hear_frame(std::string_view bytes) { follower_.hear_frame(bytes); }

  // While serving: each input once it is applied, and a mark after the inputs before it.
  void relay(const store::JournalRecord& record, Time now);
  void relay(const Mark& mark);
  // A connection that serving needs is gone.
  void cannot_serve(std::string_view cause, Time now);
  void set_manifest(Manifest manifest);
  void hand_over(const Done& done, Time now);

  // Acts on what has been heard and on the time. It may change the duty and the permit.
  void update(Time now);
  // Publishes what is due, once the daemon has applied the permit. Returns when to `update` again.
  Time send_due(Time now);
  // Before the process ends, so that the other node need not wait for the timeout.
  void announce_stop(Time now);

  Duty duty() const;
  Permit permit() const;
  // The daemon says when it turns to Duty::kServe, and when the last of that has been relayed.
  Takeover begin_serving(Time now);
  void end_serving() { serving_ = false; }
  bool serving() const { return serving_; }

  const Lineage& lineage() const { return lineage_; }
  NodeStatus status(Time now) const;

 private:
  struct Handover {
    Done done;
    bool from_here = false;
    Time gives_up_at = 0;
  };

  void hear_other(const Beat& beat, Time now);
  void follow_election();
  void advance_handover(Time now);
  void end_handover(const Result<std::string>& outcome);
  Standing standing() const;
  const Beat* peer(Time now) const;
  Beat compose(Time now);
  bool send(Beat beat);
  Role role(Time now) const;
  std::string problem(Role role, Time now) const;

  NodeContext& daemon_;
  InputMatcher& matcher_;
  const Topics topics_;
  const Duration timeout_;
  const std::uint64_t id_;
  const std::string name_;
  const std::uint64_t run_;
  Lineage lineage_;
  Manifest manifest_;

  Election election_;
  std::optional<Leader> leader_;  // For as long as the election says so.
  Follower follower_;
  bool serving_ = false;
  bool leaving_ = false;  // It stops serving, to hand over.
  std::optional<Handover> handover_;

  std::optional<std::string> connection_problem_ = "not connected yet";
  // Since it took over, it has stayed connected and heard no other claim.
  bool unrivalled_ = false;
  bool deaf_ = false;  // It has logged that its own beats do not come back.
  std::optional<Beat> peer_;
  Time peer_heard_at_ = 0;
  Beat last_beat_;
  Time next_beat_at_;
};

}  // namespace weir::failover
