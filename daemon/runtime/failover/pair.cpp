#include "failover/pair.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace weir::failover {

Pair::Pair(host::Host& host, durability::DurableMachine& state, delivery::Publisher& publisher)
    : host_(host),
      state_(state),
      publisher_(publisher),
      settings_(state.plan()->failover.value_or(plan::Failover())),
      connections_(host, state.journal(), settings_, state.folder().own_id()),
      applier_(host, state, connections_.matcher()),
      node_(*this, connections_.matcher(), settings_, state.folder().own_id(),
            applier_.saved_lineage(), manifest_of(*state.plan()), host.monotonic()) {
  state.intake().set_mode(input::Intake::Mode::kShut);
  state.machine().outbox().set_gate({.before = 0});
  state.listen(std::bind_front(&Pair::on_applied, this));
  publisher.confine(delivery::Publisher::Reach::kNone);
}

Duration Pair::step() {
  // An election compares how far the nodes have come, so the last run's input is applied first.
  if (!has_joined_ && state_.backlog().empty()) {
    has_joined_ = true;
    connections_.configure(*state_.plan());
  }
  take_events();
  const bool changed = change_duty(host_.monotonic());
  applier_.save(node_.lineage());
  send_due();
  return changed ? 0 : host::wait_until(due_, host_.monotonic());
}

void Pair::on_applied(const store::JournalRecord& record) {
  const Time now = host_.monotonic();
  node_.relay(record, now);
  // Beats go on during a long backlog, or the standby would take over.
  if (now >= due_) {
    take_events();
    send_due();
  }
}

void Pair::take_events() {
  const std::vector<Connections::Event> events = connections_.take_events();
  const Time now = host_.monotonic();
  for (const Connections::Event& event : events) {
    pass_on(event, now);
  }
  // A mark is relayed only after all the inputs before it.
  for (; !marks_.empty() && marks_.front().position <= position(); marks_.pop_front()) {
    node_.relay(marks_.front());
  }
  node_.update(now);
  set_gate();
}

void Pair::send_due() {
  set_gate();
  due_ = node_.send_due(host_.monotonic());
}

// In the middle of a batch, a reload may not have reached the machine yet.
std::optional<store::Snapshot> Pair::snapshot() {
  const bool is_current = state_.machine().engine().plan().expanded == state_.plan()->expanded;
  if (!is_current) {
    return std::nullopt;
  }
  store::Snapshot copy = state_.machine().copy();
  // The other node may have missed these. It is still better to have it without them than not.
  constexpr std::size_t kEntriesPassedOn = 10'000;
  const store::Folder& folder = state_.folder();
  if (const auto stored = store::read_latest_entries(
          folder.files(), folder.path(), {}, kEntriesPassedOn, [](auto&) { return true; })) {
    input::AlarmLog::pass_on(*stored, copy.rows);
  }
  return copy;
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
  state_.machine().alarm_log().confirm(std::min(permit.before, position()));
  if (std::exchange(permit_, permit) == permit) {
    return;
  }
  // Read in this order, a pause between the two clocks can only shorten the lease.
  const Time steady = state_.clock().steady();
  const Duration left = permit.until - host_.monotonic();
  state_.machine().outbox().set_gate({permit.before, steady + left});
  if (state_.machine().outbox().total().queued > 0) {
    host_.wake(host::Worker::kPublisher);
  }
}

// Every change passes through Duty::kNone, so no connection outlives the role that opened it.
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
    state_.intake().set_mode(input::Intake::Mode::kShut);
    if (!state_.catch_up(0)) {
      return false;
    }
    connections_.set_serving(false);
    node_.end_serving();
    marks_.clear();
    return true;
  }
  duty_ = wanted;
  if (wanted == Duty::kListen) {
    publisher_.confine(delivery::Publisher::Reach::kOneBroker, settings_.broker);
  } else if (wanted == Duty::kServe) {
    applier_.take_over(node_.begin_serving(now));
    state_.folder().share_id(node_.lineage().pair_id);
    connections_.set_serving(true);
    publisher_.confine(delivery::Publisher::Reach::kAll);
  }
  return wanted == Duty::kServe;
}

void Pair::reload(const plan::Plan& plan) {
  node_.set_manifest(manifest_of(plan));
  if (has_joined_) {
    connections_.configure(plan);
  }
  host_.wake(host::Worker::kEngine);
}

void Pair::hand_over(const Done& done) {
  node_.hand_over(done, host_.monotonic());
  host_.wake(host::Worker::kEngine);
}

void Pair::stop() {
  node_.announce_stop(host_.monotonic());
  connections_.disconnect();
}

void Pair::inform(std::string_view line) {
  host_.log(host::Severity::kInfo, "failover: " + std::string(line));
}

void Pair::warn(std::string_view line) {
  host_.log(host::Severity::kWarning, "failover: " + std::string(line));
}

}  // namespace weir::failover
