#include "failover/node.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.h"

namespace weir::failover {
namespace {

constexpr Duration kRetryGap = 5 * kMillisecond;
// This is added to the pair's timeout, because closing the outputs can take some seconds.
constexpr Duration kHandoverTimeout = 15 * kSecond;

// A change in any of this is worth a beat at once.
auto news_in(const Beat& beat) {
  return std::tie(beat.stance, beat.term, beat.standing.epoch, beat.standing.in_step,
                  beat.lead.stream, beat.lead.in_step, beat.follow.stream, beat.follow.received,
                  beat.follow.applied, beat.follow.wants_lead);
}

}  // namespace

Node::Node(NodeContext& daemon, InputMatcher& matcher, const plan::Failover& settings,
           std::uint64_t id, Lineage lineage, Manifest manifest, Time now)
    : daemon_(daemon),
      matcher_(matcher),
      topics_(settings),
      timeout_(settings.timeout),
      id_(id),
      name_(settings.node.empty() ? fmt::format("{:08x}", id >> 32U) : printable(settings.node)),
      run_(daemon.random()),
      lineage_(lineage),
      manifest_(std::move(manifest)),
      election_(id, lineage.epoch, timeout_, now),
      follower_(daemon, matcher, lineage_, manifest_, timeout_),
      next_beat_at_(now) {
  daemon_.inform(fmt::format("this is the node {}; looking for the other", name_));
}

void Node::on_connected(Time now) {
  connection_problem_.reset();
  election_.listen(now);
  next_beat_at_ = now;
}

void Node::on_disconnected(std::string_view cause, Time now) {
  if (std::exchange(connection_problem_, cause) != cause) {
    daemon_.warn(fmt::format("cannot talk to the other node: {}; trying again", cause));
  }
  unrivalled_ = false;
  election_.resign("it has lost the broker", now);
  follow_election();
  follower_.lose_leader();
}

void Node::hear_beat(std::string_view bytes, Time now) {
  const std::optional<Beat> beat = decode_beat(bytes);
  if (!beat || connection_problem_) {
    return;
  }
  if (beat->node != id_) {
    hear_other(*beat, now);
  } else if (beat->run == run_) {
    election_.hear_own(*beat, now);
    follow_election();
    if (leader_) {
      leader_->hear_own(*beat);
    }
  }
}

void Node::hear_other(const Beat& beat, Time now) {
  unrivalled_ = unrivalled_ && beat.stance < Stance::kClaiming;
  election_.step(now);
  election_.hear_other(beat, standing(), now);
  follow_election();
  if (leader_) {
    if (!beat.follow.refusal.empty() && (!peer_ || peer_->follow.refusal != beat.follow.refusal)) {
      daemon_.warn(
          fmt::format("the node {} is refused as the standby: {}", beat.name, beat.follow.refusal));
    }
    leader_->hear_other(beat, serving_ && duty() == Duty::kServe, now);
    leaving_ = leaving_ || (beat.follow.wants_lead && leader_->in_step());
  } else if (beat.stance == Stance::kLeading) {
    follower_.hear_leader(beat, now);
    election_.set_fit(follower_.refusal().empty());
  } else if (beat.stance == Stance::kClaiming) {
    follower_.lose_leader();
  }
  peer_ = beat;
  peer_heard_at_ = now;
}

void Node::follow_election() {
  if (election_.leads() && !leader_) {
    leader_.emplace(daemon_, topics_, timeout_);
  } else if (!election_.leads() && leader_) {
    leader_.reset();
    leaving_ = false;
    daemon_.warn(fmt::format("no longer active: {}", election_.reason()));
  }
}

void Node::relay(const store::JournalRecord& record, Time now) {
  if (leader_) {
    leader_->add(record, now);
  }
}

void Node::relay(const Mark& mark) {
  if (leader_) {
    leader_->add(mark);
  }
}

void Node::cannot_serve(std::string_view cause, Time now) {
  if (leader_) {
    election_.resign(cause, now, now + (timeout_ / 3));
    follow_election();
  }
}

void Node::set_manifest(Manifest manifest) {
  if (std::exchange(manifest_, std::move(manifest)) == manifest_) {
    return;
  }
  if (leader_) {
    leader_->drop_standby("the configuration has changed");
  }
  follower_.compare();
  election_.set_fit(follower_.refusal().empty());
  next_beat_at_ = kFirstTime;
}

void Node::hand_over(const Done& done, Time now) {
  if (handover_) {
    done(Error{"a handover is under way"});
  } else if (const NodeStatus pair = status(now); !pair.in_step) {
    done(Error{"there is no standby in step: " + pair.problem});
  } else {
    leaving_ = leader_.has_value();
    handover_ = {done, leaving_, now + timeout_ + kHandoverTimeout};
  }
}

void Node::advance_handover(Time now) {
  if (leaving_ && !leader_->in_step()) {
    leaving_ = false;
  } else if (leaving_ && !serving_ && leader_->feed()->has_all()) {
    election_.resign("it has handed over", now);
    follow_election();
  }
  if (!handover_) {
    return;
  }
  const Beat* successor = leader_ ? nullptr : follower_.leader();
  if (handover_->from_here && successor != nullptr &&
      successor->standing.epoch == successor->term) {
    end_handover(successor->name);
  } else if (!handover_->from_here && serving_) {
    end_handover(name_);
  } else if (now >= handover_->gives_up_at || (handover_->from_here && leader_ && !leaving_)) {
    end_handover(Error{"the handover did not go through; see both nodes' logs"});
  }
}

void Node::end_handover(const Result<std::string>& outcome) {
  if (const std::optional<Handover> ended = std::exchange(handover_, std::nullopt)) {
    ended->done(outcome);
  }
}

void Node::update(Time now) {
  election_.step(now);
  follow_election();
  if (leader_) {
    leader_->check(now);
  } else if (!connection_problem_ && !serving_) {
    follower_.step(now);
  }
  const bool deaf = !connection_problem_ && election_.is_deaf(now);
  if (!std::exchange(deaf_, deaf) && deaf) {
    daemon_.warn(
        fmt::format("this node does not hear its own beats on {}; it is cut off, or the "
                    "broker does not let it write and read there",
                    topics_.beats()));
  }
  advance_handover(now);
}

Node::Duty Node::duty() const {
  if (leader_) {
    return leaving_ ? Duty::kNone : Duty::kServe;
  }
  return follower_.follows() ? Duty::kListen : Duty::kNone;
}

Node::Permit Node::permit() const {
  return leader_ && serving_ ? Permit{leader_->held_from(), election_.lease_end()} : Permit{};
}

Node::Takeover Node::begin_serving(Time now) {
  const std::uint64_t term = election_.term();
  const Beat* other = peer(now);
  const bool nobody_led_since =
      follower_.leader() == nullptr &&
      (unrivalled_ || (other != nullptr && other->standing.epoch <= lineage_.epoch));
  const bool is_current = follower_.in_step() || (lineage_.led && nobody_led_since) || term == 1;
  if (!matcher_.is_whole()) {
    daemon_.warn("this node fell too far behind, so some input is lost or counts twice");
  }
  Takeover takeover{matcher_.take_over(), follower_.clock(), lineage_.epoch > 0 && !lineage_.led,
                    !is_current};
  follower_.reset();
  lineage_.epoch = term;
  lineage_.led = true;
  serving_ = unrivalled_ = true;
  daemon_.inform(fmt::format("this node is now active, in epoch {}", term));
  return takeover;
}

Standing Node::standing() const {
  return {lineage_.epoch, follower_.in_step(), lineage_.led, daemon_.position()};
}

const Beat* Node::peer(Time now) const {
  return peer_ && now - peer_heard_at_ <= timeout_ ? &*peer_ : nullptr;
}

// Leaves out the manifest.
Beat Node::compose(Time now) {
  Beat beat{.node = id_,
            .name = name_,
            .run = run_,
            .number = last_beat_.number + 1,
            .sent = now,
            .stance = election_.stance(now),
            .term = election_.term(),
            .standing = standing(),
            .lead = {.pair_id = lineage_.pair_id, .steady = daemon_.steady()},
            .follow = follower_.report()};
  beat.follow.wants_lead = handover_ && !handover_->from_here;
  if (leader_) {
    leader_->describe(beat, now);
  }
  return beat;
}

bool Node::send(Beat beat) {
  if (leader_) {
    beat.lead.manifest = manifest_;
  }
  if (!daemon_.publish(topics_.beats(), encode_beat(beat), 0)) {
    return false;
  }
  last_beat_ = std::move(beat);
  return true;
}

Time Node::send_due(Time now) {
  const Duration gap = timeout_ / kBeatsInTimeout;
  if (connection_problem_) {
    return now + gap;
  }
  const Beat beat = compose(now);
  const bool is_regular = now >= next_beat_at_;
  // A stream is of no use until a mark has gone through it.
  const bool stream_began = beat.follow.received > 0 && last_beat_.follow.received == 0;
  if (is_regular || news_in(beat) != news_in(last_beat_) ||
      election_.wants_probe(last_beat_.sent, now)) {
    // No frame may overtake the beat that says what it means.
    if (!send(beat)) {
      return now + kRetryGap;
    }
  }
  if (is_regular) {
    next_beat_at_ = now + gap;
  }
  if ((is_regular || stream_began) &&
      (duty() == Duty::kListen || (serving_ && matcher_.awaits_applied()))) {
    daemon_.publish(topics_.marks(), encode_mark_id(matcher_.make_mark()), 1);
  }
  return std::min({next_beat_at_, election_.lease_end(), leader_ ? leader_->pump(now) : kNever});
}

void Node::announce_stop(Time now) {
  end_handover(Error{"the daemon is stopping"});
  if (leader_) {
    leader_->flush();
  }
  // A node with older state had better wait for the timeout, in case this one is only restarting.
  if (leader_ ? leader_->in_step() : follower_.hears_leader(now)) {
    Beat beat = compose(now);
    beat.stance = Stance::kUnfit;
    beat.follow = {};
    send(std::move(beat));
  }
}

Role Node::role(Time now) const {
  if (leader_) {
    return Role::kActive;
  }
  if (!follower_.refusal().empty()) {
    return Role::kRefused;
  }
  if (connection_problem_ || !follower_.hears_leader(now)) {
    return Role::kWaiting;
  }
  return follower_.in_step() ? Role::kStandby : Role::kJoining;
}

std::string Node::problem(Role role, Time now) const {
  const Beat* other = peer(now);
  switch (role) {
    case Role::kActive:
      if (other == nullptr) {
        return "no other node is heard";
      }
      return other->follow.refusal.empty()
                 ? fmt::format("the node {} is joining", other->name)
                 : fmt::format("the node {} is refused: {}", other->name, other->follow.refusal);
    case Role::kRefused:
      return "against the active node, " + follower_.refusal();
    case Role::kJoining:
      return matcher_.has_heard_any() ? "this node is catching up"
                                      : "this node's marks have not come back from the broker yet";
    case Role::kWaiting:
      return connection_problem_.value_or(election_.is_deaf(now)
                                              ? "this node's beats do not come back from the broker"
                                              : "no node is active yet");
    case Role::kStandby:
      break;
  }
  return "";
}

NodeStatus Node::status(Time now) const {
  NodeStatus status{.role = role(now), .node = name_, .epoch = lineage_.epoch};
  if (const Beat* other = peer(now)) {
    status.peer = other->name;
  }
  if (const Feed* feed = leader_ ? leader_->feed() : nullptr) {
    status.in_step = feed->in_step();
    status.lag = feed->lag(now);
    status.lag_inputs = feed->lag_inputs();
  } else if (status.role == Role::kStandby) {
    status.in_step = true;
    status.lag = follower_.leader()->lead.lag;
    status.lag_inputs = follower_.leader()->lead.lag_inputs;
  }
  status.problem = status.in_step ? "" : problem(status.role, now);
  return status;
}

}  // namespace weir::failover
