#include "failover/standby_applier.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <tuple>

#include "base/bytes.h"
#include "delivery/broker_link.h"

namespace weir::failover {
namespace {

constexpr std::string_view kLineageFile = "failover";

Lineage read_lineage(const store::Folder& folder) {
  const std::string file = folder.read(kLineageFile).value_or("");
  ByteReader reader(file);
  const Lineage lineage{reader.u64(), reader.flag(), reader.u64()};
  return reader.ok() && lineage.epoch < kGreatestCount / 2 ? lineage
                                                           : Lineage{.pair_id = folder.own_id()};
}

}  // namespace

StandbyApplier::StandbyApplier(host::Host& host, durability::DurableMachine& state,
                               InputMatcher& matcher)
    : host_(host), state_(state), matcher_(matcher), saved_(read_lineage(state.folder())) {}

void StandbyApplier::save(const Lineage& lineage) {
  if (lineage != saved_ && state_.is_replacement_saved() && host_.monotonic() >= retry_at_) {
    write(lineage);
  }
}

// The disk worker reports a failing disk.
void StandbyApplier::write(const Lineage& lineage) {
  std::string file;
  ByteWriter writer(file);
  writer.u64(lineage.epoch);
  writer.flag(lineage.led);
  writer.u64(lineage.pair_id);
  if (state_.folder().write(kLineageFile, file)) {
    saved_ = lineage;
  } else {
    retry_at_ = host_.monotonic() + durability::DiskWorker::kRetryAfter;
  }
}

Status StandbyApplier::install(const store::Snapshot& snapshot) {
  // Until the next snapshot the disk holds neither state whole, and so must lose every election.
  write({.pair_id = saved_.pair_id});
  return state_.replace(snapshot) ? Status() : Error{"its snapshot cannot be restored"};
}

Status StandbyApplier::apply(store::JournalRecord record) {
  std::optional<input::Input> input = input::decode_input(record.body);
  std::string own_reload;
  if (const auto* reload = input ? std::get_if<input::ReloadInput>(&*input) : nullptr) {
    // The two configurations mean the same, but the leader's text names the leader's own files.
    while (const std::optional<input::FaultInput> fault = input::take_leading_fault(record.body)) {
      input::encode_input(*fault, own_reload);
    }
    input::encode_input(input::ReloadInput{state_.plan()->expanded, reload->packed_tables},
                        own_reload);
    record.body = own_reload;
  }
  const input::Machine& machine = state_.machine();
  const std::uint64_t redeliveries = machine.counts().redeliveries;
  const bool used = state_.apply_copied(record);

  const input::MessageInput* message = input ? input::message_in(*input) : nullptr;
  if (message != nullptr && message->broker == state_.plan()->failover->broker &&
      !message->retained && machine.counts().redeliveries == redeliveries) {
    matcher_.applied(record.position, message->topic, message->payload);
  }
  return used ? Status() : Error{"one of its inputs cannot be used"};
}

void StandbyApplier::follow_clock(Time steady, Duration tolerance) {
  if (std::abs(steady - state_.clock().steady()) > tolerance) {
    state_.set_clock(steady);
  }
}

void StandbyApplier::take_over(const Node::Takeover& takeover) {
  const plan::Plan& plan = *state_.plan();
  const Time monotonic = host_.monotonic();
  const Stamp last = state_.machine().now();
  Time now = state_.clock().steady();
  if (takeover.clock || now < last.steady) {
    now = std::max(takeover.clock ? takeover.clock->at(monotonic) : now, last.steady);
    state_.set_clock(now);
  }
  Time latest = last.steady;
  const auto stamp_of = [&](Time heard_at) {
    latest = std::max(now - (monotonic - heard_at), latest);
    return Stamp{latest, latest + (last.wall - last.steady)};
  };
  const auto submit = [&](const input::Input& input, std::optional<Stamp> at) {
    state_.intake().submit(input, at);
  };
  state_.intake().set_mode(input::Intake::Mode::kRelayed);

  // The brokers count as lost from the leader's last sign of life, so no sensor seems silent.
  Time lost_at = takeover.clock ? takeover.clock->heard_at : kFirstTime;
  lost_at = takeover.lacking.empty() ? lost_at : std::min(lost_at, takeover.lacking.front().at);
  const Stamp lost = stamp_of(lost_at);
  submit(input::StartInput{}, lost);
  if (state_.machine().engine().plan().expanded != plan.expanded) {
    submit(input::ReloadInput{plan.expanded}, lost);
  }
  const plan::Broker& broker =
      *std::ranges::find(plan.brokers, plan.failover->broker, &plan::Broker::name);
  if (takeover.is_copy) {
    submit(input::NewSessionInput{broker.name}, lost);
  }
  state_.catch_up(kNever);
  // The leader may have been minutes behind, so these become a backlog like any other.
  for (const InputMatcher::Heard& each : takeover.lacking) {
    submit(delivery::input_of(broker, {.topic = each.topic,
                                       .payload = each.payload,
                                       .duplicate = each.duplicate,
                                       .packet_id = each.packet_id}),
           stamp_of(each.at));
  }
  if (takeover.may_be_stale) {
    host_.log(host::Severity::kWarning,
              "failover: the other node may have been active meanwhile; the retained notices "
              "are checked");
    submit(input::DoubtInput{}, std::nullopt);
  }
}

}  // namespace weir::failover
