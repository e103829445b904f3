#include "failover/follower.h"

#include <fmt/core.h>

#include <utility>

namespace weir::failover {

void Follower::hear_leader(const Beat& beat, Time now) {
  if (!leader_ || leader_->term != beat.term || leader_->run != beat.run) {
    daemon_.inform(fmt::format("the node {} is active, in epoch {}", beat.name, beat.term));
    interrupt();
  }
  leader_ = beat;
  heard_at_ = now;
  compare();
  if (!replica_) {
    return;
  }
  if (beat.lead.stream != replica_->stream()) {
    if (replica_->received() > 0 || now - asked_at_ > timeout_) {
      interrupt();
    }
  } else if (replica_->applied()) {
    clock_ = {beat.lead.steady, now};
    daemon_.follow_clock(beat.lead.steady);
    if (!std::exchange(in_step_, beat.lead.in_step) && in_step_) {
      daemon_.inform(fmt::format("standing by, in step with {}", beat.name));
    }
    matcher_.set_in_step(in_step_);
  }
}

void Follower::compare() {
  std::string refusal = leader_ ? differences(manifest_, leader_->lead.manifest) : "";
  if (!refusal.empty()) {
    interrupt();
    if (refusal != refusal_) {
      daemon_.warn(fmt::format("refused as the standby of {}: {}", leader_->name, refusal));
    }
  }
  refusal_ = std::move(refusal);
}

void Follower::hear_frame(std::string_view bytes) {
  if (const std::optional<Frame> frame = decode_frame(bytes); frame && replica_) {
    expect(replica_->take(*frame));
  }
}

void Follower::step(Time now) {
  if (replica_) {
    expect(replica_->settle());
  }
  // Its own mark tells it that it has read whatever its session had queued.
  if (!replica_ && follows() && hears_leader(now) && matcher_.has_heard_any()) {
    replica_.emplace(daemon_.random() | 1U, matcher_, static_cast<Copy&>(*this));
    asked_at_ = now;
  }
}

void Follower::expect(const Status& status) {
  if (!status) {
    daemon_.warn("asking the active node for a new snapshot: " + status.error().message);
    interrupt();
  }
}

Status Follower::install(const store::Snapshot& snapshot) {
  check(leader_.has_value(), "a stream has a leader");
  lineage_ = {.pair_id = leader_->lead.pair_id};
  clock_ = {leader_->lead.steady, heard_at_};
  Status installed = daemon_.install(snapshot);
  daemon_.follow_clock(clock_->steady);
  lineage_.epoch = installed ? leader_->term : 0;
  return installed;
}

void Follower::interrupt() {
  replica_.reset();
  in_step_ = false;
  matcher_.set_in_step(false);
}

void Follower::lose_leader() {
  interrupt();
  heard_at_ = kFirstTime;
}

void Follower::reset() {
  interrupt();
  leader_.reset();
  refusal_.clear();
  clock_.reset();
}

Beat::Follow Follower::report() const {
  if (!replica_) {
    return {.refusal = refusal_};
  }
  return {replica_->stream(), replica_->received(), replica_->applied()};
}

}  // namespace weir::failover
