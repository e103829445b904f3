#include "failover/pair.h"

#include <string>
#include <utility>
#include <vector>

namespace weir::failover {

Pair::Pair(CoreParts core, delivery::Publisher& publisher, Connections& connections)
    : core_(std::move(core)),
      settings_(core_.plan->failover.value_or(plan::Failover())),
      publisher_(publisher),
      connections_(connections),
      applier_(core_, connections.matcher()),
      node_(*this, connections.matcher(), settings_, core_.folder.own_id(),
            applier_.saved_lineage(), manifest_of(*core_.plan), core_.host.monotonic()) {
  core_.machine.outbox().set_gate({.before = 0});
  connections_.configure(*core_.plan);
}

Duration Pair::step() {
  listen();
  const bool changed = change_duty(core_.host.monotonic());
  applier_.save(node_.lineage());
  send_due();
  return changed ? 0 : host::wait_until(due_, core_.host.monotonic());
}

void Pair::applied(const store::JournalRecord& record) {
  const Time now = core_.host.monotonic();
  node_.relay(record, now);
  // A long backlog must not pass for death.
  if (now >= due_) {
    listen();
    send_due();
  }
}

void Pair::listen() {
  const std::vector<Connections::Event> events = connections_.take_events();
  const Time now = core_.host.monotonic();
  for (const Connections::Event& event : events) {
    pass_on(event, now);
  }
  // The inputs before a mark go ahead of it.
  for (; !marks_.empty() && marks_.front().position <= position(); marks_.pop_front()) {
    node_.relay(marks_.front());
  }
  node_.update(now);
  set_gate();
}

void Pair::send_due() {
  set_gate();
  due_ = node_.send_due(core_.host.monotonic());
}

// In the middle of a batch, a reload may not have reached the machine yet.
std::optional<store::Snapshot> Pair::snapshot() {
  const bool is_current = core_.machine.engine().plan().expanded == core_.plan->expanded;
  return is_current ? std::optional(core_.machine.copy()) : std::nullopt;
}

void Pair::pass_on(const Connections::Event& event, Time now) {
  using Kind = Connections::Event::Kind;
  switch (event.kind) {
    case Kind::kConnected:
      node_.on_connected(now);
      break;
    case Kind::kDisconnected:
      node_.on_disconnected(event.text, now);
      break;
    case Kind::kBeat:
      node_.hear_beat(event.text, now);
      break;
    case Kind::kFrame:
      node_.hear_frame(event.text);
      break;
    case Kind::kMark:
      marks_.push_back(event.mark);
      break;
    case Kind::kCannotServe:
      node_.cannot_serve(event.text, now);
      break;
  }
}

void Pair::set_gate() {
  const Node::Permit permit = node_.permit();
  if (std::exchange(permit_, permit) == permit) {
    return;
  }
  // Read in this order, a pause between the two clocks can only shorten the lease.
  const Time steady = core_.clock.steady();
  const Duration left = permit.until - core_.host.monotonic();
  core_.machine.outbox().set_gate({permit.before, steady + left});
  if (core_.machine.outbox().total().queued > 0) {
    core_.host.wake(host::Worker::kPublisher);
  }
}

// Every change goes by way of no duty at all, so no connection outlives the role that made it.
bool Pair::change_duty(Time now) {
  const Duty wanted = node_.duty();
  if (duty_ != Duty::kNone && duty_ != wanted) {
    duty_ = Duty::kNone;
    publisher_.confine(delivery::Publisher::Reach::kNone);
  }
  if (duty_ != Duty::kNone || !publisher_.confined()) {
    return false;
  }
  if (node_.serving()) {
    core_.intake.set_mode(input::Intake::Mode::kShut);
    if (!core_.catch_up(0)) {
      return false;
    }
    connections_.set_serving(false);
    node_.end_serving();
    marks_.clear();
    return true;
  }
  duty_ = wanted;
  if (wanted == Duty::kListen) {
    publisher_.confine(delivery::Publisher::Reach::kPairsBroker);
  } else if (wanted == Duty::kServe) {
    applier_.take_over(node_.begin_serving(now));
    core_.folder.share_id(node_.lineage().pair_id);
    connections_.set_serving(true);
    publisher_.confine(delivery::Publisher::Reach::kAll);
  }
  return wanted == Duty::kServe;
}

void Pair::reload() {
  node_.set_manifest(manifest_of(*core_.plan));
  connections_.configure(*core_.plan);
  core_.host.wake(host::Worker::kEngine);
}

void Pair::hand_over(const Node::Done& done) {
  node_.hand_over(done, core_.host.monotonic());
  core_.host.wake(host::Worker::kEngine);
}

void Pair::stop() {
  node_.announce_stop(core_.host.monotonic());
  connections_.disconnect();
}

void Pair::inform(std::string_view line) {
  core_.host.log(host::Severity::kInfo, "failover: " + std::string(line));
}

void Pair::warn(std::string_view line) {
  core_.host.log(host::Severity::kWarning, "failover: " + std::string(line));
}

}  // namespace weir::failover
