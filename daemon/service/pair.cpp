#include "service/pair.h"

#include <string>
#include <utility>
#include <vector>

namespace weir::service {

Pair::Pair(CoreParts core, Publisher& publisher, Switchboard& switchboard)
    : core_(std::move(core)),
      settings_(core_.plan->failover.value_or(plan::Failover())),
      publisher_(publisher),
      switchboard_(switchboard),
      understudy_(core_, switchboard.shadow()),
      node_(*this, switchboard.shadow(), settings_, core_.folder.own_id(),
            understudy_.saved_lineage(), failover::manifest_of(*core_.plan),
            core_.host.monotonic()) {
  core_.machine.outbox().set_gate({.before = 0});
  switchboard_.configure(*core_.plan);
}

Duration Pair::step() {
  listen();
  const bool changed = change_duty(core_.host.monotonic());
  understudy_.save(node_.lineage());
  speak();
  return changed ? 0 : wait_until(due_, core_.host.monotonic());
}

void Pair::applied(const store::JournalRecord& record) {
  const Time now = core_.host.monotonic();
  node_.relay(record, now);
  // A long backlog must not pass for death.
  if (now >= due_) {
    listen();
    speak();
  }
}

void Pair::listen() {
  const std::vector<Switchboard::Event> events = switchboard_.take_events();
  const Time now = core_.host.monotonic();
  for (const Switchboard::Event& event : events) {
    pass_on(event, now);
  }
  // The inputs before a mark go ahead of it.
  for (; !marks_.empty() && marks_.front().position <= position(); marks_.pop_front()) {
    node_.relay(marks_.front());
  }
  node_.think(now);
  set_gate();
}

void Pair::speak() {
  set_gate();
  due_ = node_.speak(core_.host.monotonic());
}

// In the middle of a batch, a reload may not have reached the machine yet.
std::optional<store::Snapshot> Pair::snapshot() {
  const bool is_current = core_.machine.engine().plan().expanded == core_.plan->expanded;
  return is_current ? std::optional(core_.machine.copy()) : std::nullopt;
}

void Pair::pass_on(const Switchboard::Event& event, Time now) {
  using Kind = Switchboard::Event::Kind;
  switch (event.kind) {
    case Kind::kLineUp:
      node_.line_up(now);
      break;
    case Kind::kLineDown:
      node_.line_down(event.text, now);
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
  const failover::Node::Permit permit = node_.permit();
  if (std::exchange(permit_, permit) == permit) {
    return;
  }
  // Read in this order, a pause between the two clocks can only shorten the lease.
  const Time steady = core_.timeline.steady();
  const Duration left = permit.until - core_.host.monotonic();
  core_.machine.outbox().set_gate({permit.before, steady + left});
  if (core_.machine.outbox().total().queued > 0) {
    core_.host.wake(Worker::kPublisher);
  }
}

// Every change goes by way of no duty at all, so no connection outlives the role that made it.
bool Pair::change_duty(Time now) {
  const Duty wanted = node_.duty();
  if (duty_ != Duty::kNone && duty_ != wanted) {
    duty_ = Duty::kNone;
    publisher_.confine(Publisher::Reach::kNone);
  }
  if (duty_ != Duty::kNone || !publisher_.confined()) {
    return false;
  }
  if (node_.serving()) {
    core_.intake.set_mode(Intake::Mode::kShut);
    if (!core_.catch_up(0)) {
      return false;
    }
    switchboard_.set_serving(false);
    node_.end_serving();
    marks_.clear();
    return true;
  }
  duty_ = wanted;
  if (wanted == Duty::kListen) {
    publisher_.confine(Publisher::Reach::kPairsBroker);
  } else if (wanted == Duty::kServe) {
    understudy_.take_over(node_.begin_serving(now));
    core_.folder.share_id(node_.lineage().pair_id);
    switchboard_.set_serving(true);
    publisher_.confine(Publisher::Reach::kAll);
  }
  return wanted == Duty::kServe;
}

void Pair::reload() {
  node_.set_manifest(failover::manifest_of(*core_.plan));
  switchboard_.configure(*core_.plan);
  core_.host.wake(Worker::kEngine);
}

void Pair::hand_over(const failover::Node::Done& done) {
  node_.hand_over(done, core_.host.monotonic());
  core_.host.wake(Worker::kEngine);
}

void Pair::stop() {
  node_.say_goodbye(core_.host.monotonic());
  switchboard_.hang_up();
}

void Pair::inform(std::string_view line) {
  core_.host.log(Severity::kInfo, "failover: " + std::string(line));
}

void Pair::warn(std::string_view line) {
  core_.host.log(Severity::kWarning, "failover: " + std::string(line));
}

}  // namespace weir::service
