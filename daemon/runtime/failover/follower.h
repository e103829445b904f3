// What a node does while another leads: it compares their manifests, asks for a stream, and asks
// again whenever that breaks.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "failover/node_context.h"
#include "failover/replica.h"

namespace weir::failover {

class Follower final : private Copy {
 public:
  // The leader's steady time at the last of its beats that this node followed.
  struct Clock {
    Time steady = 0;
    Time heard_at = 0;

    Time at(Time now) const { return steady + (now - heard_at); }
  };

  Follower(NodeContext& daemon, InputMatcher& matcher, Lineage& lineage, const Manifest& manifest,
           Duration timeout)
      : daemon_(daemon),
        matcher_(matcher),
        lineage_(lineage),
        manifest_(manifest),
        timeout_(timeout) {}

  void hear_leader(const Beat& beat, Time now);
  void hear_frame(std::string_view bytes);
  // After the node's own manifest has changed.
  void compare();
  void step(Time now);
  // Gives up the stream, and keeps the state that it has brought.
  void interrupt();
  // Does the same, and asks for no other until a leader is heard again.
  void lose_leader();
  // The node has taken over.
  void reset();

  Beat::Follow report() const;
  // The last beat of a leader since this node led, or null.
  const Beat* leader() const { return leader_ ? &*leader_ : nullptr; }
  bool hears_leader(Time now) const { return leader_ && now - heard_at_ <= timeout_; }
  bool follows() const { return leader_ && refusal_.empty(); }
  const std::string& refusal() const { return refusal_; }
  bool in_step() const { return in_step_ && matcher_.is_whole(); }
  std::optional<Clock> clock() const { return clock_; }

 private:
  Status install(const store::Snapshot& snapshot) override;
  Status apply(const store::JournalRecord& record) override { return daemon_.apply(record); }
  void expect(const Status& status);

  NodeContext& daemon_;
  InputMatcher& matcher_;
  Lineage& lineage_;
  const Manifest& manifest_;
  const Duration timeout_;
  std::optional<Beat> leader_;
  Time heard_at_ = 0;
  std::string refusal_;
  std::optional<Replica> replica_;
  Time asked_at_ = 0;
  bool in_step_ = false;
  std::optional<Clock> clock_;
};

}  // namespace weir::failover
