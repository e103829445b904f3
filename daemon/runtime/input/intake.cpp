#include "input/intake.h"

#include <algorithm>
#include <utility>

#include "input/command_text.h"
#include "plan/table_rows.h"

namespace weir::input {
namespace {

constexpr std::size_t kLargestIdleBody = std::size_t{256} << 10;
constexpr std::size_t kLargestLightReading = 4096;
// A write that takes longer has kept the senders waiting.
constexpr Duration kSlowWrite = 250 * kMillisecond;
// A shorter wait is only the gap between two packets of one burst, and is not journalled.
constexpr Duration kShortestWait = kMillisecond;
// A sender that has been waiting is heard within this time once there is room.
constexpr Duration kTimeToResume = kSecond;
// At its limit the backlog opens and closes many times a second.
constexpr Duration kPauseShownFor = 2 * kSecond;

std::vector<TableInput> tables_read_for(const plan::Plan& plan) {
  std::vector<TableInput> tables;
  for (const plan::Table& table : plan.tables) {
    if (table.kind != plan::Table::Kind::kRows && table.rows) {
      tables.push_back({table.name, table.rows->bytes()});
    }
  }
  return tables;
}

}  // namespace

Receipt Intake::submit(Input input, std::optional<Stamp> at) {
  const MutexLock lock(mutex_);
  if (const auto* connection = std::get_if<ConnectionInput>(&input)) {
    connected_[std::string(connection->broker)] = connection->connected;
  }
  if (mode_ == Mode::kShut) {
    return {Receipt::Outcome::kShut};
  }
  MessageInput* const message = message_in(input);
  const bool is_reading = std::holds_alternative<MessageInput>(input);
  // A flood of readings takes no room from commands.
  // An input heeds `flow`, as a broker's acknowledged messages do.
  const bool unacknowledged =
      is_reading && message->packet_id == 0 && message->broker != plan::kInputsBroker;
  if (unacknowledged && !at && !backlog_.has_room_for_unacknowledged()) {
    ++overloads_;
    return {Receipt::Outcome::kOverload};
  }
  const std::uint64_t limit = is_reading ? payload_limit_ : kLongestCommand;
  const bool is_too_large = message != nullptr && message->payload.size() > limit;
  if (is_too_large) {
    // One byte too many is enough for the machine to refuse it.
    message->payload = message->payload.substr(0, static_cast<std::size_t>(limit) + 1);
  }
  const Receipt receipt =
      at ? record(input, *at, unacknowledged) : record_now(input, unacknowledged);
  return {is_too_large ? Receipt::Outcome::kTooLarge : receipt.outcome, receipt.position};
}

void Intake::note_room() {
  const auto ends_wait = [&] { return waiting_until_ == kNever && flow() == mqtt::Flow::kOpen; };
  if (ends_wait()) {
    const MutexLock lock(mutex_);
    if (ends_wait()) {
      waiting_until_ = clock_.steady() + kTimeToResume;
    }
  }
}

Duration Intake::time_waited(Time now) const {
  return waiting_since_ == kNever ? 0 : std::min(now, waiting_until_.load()) - waiting_since_;
}

Receipt Intake::record_now(const Input& input, bool unacknowledged) {
  const Stamp now = clock_.stamp();
  const Duration stalled = std::max(host_.take_stall(), std::exchange(held_by_disk_, 0));
  if (const Duration unheard = time_waited(now.steady) + stalled; unheard >= kShortestWait) {
    record(UnheardInput{now.steady - unheard}, now);
  }
  const Receipt receipt = record(input, now, unacknowledged);
  waiting_since_ = backlog_.flow() == mqtt::Flow::kOpen ? kNever : now.steady;
  if (waiting_since_ != kNever) {
    waiting_until_ = kNever;
    last_pause_ = host_.monotonic();
  }
  if (const Duration took = clock_.steady() - now.steady; took >= kSlowWrite) {
    held_by_disk_ = took;
  }
  return receipt;
}

Receipt Intake::record(const Input& input, Stamp stamp, bool unacknowledged) {
  // A delivery mark matters only to a later recovery, so it needs no sync and wakes no engine.
  const bool is_mark = std::holds_alternative<DeliveredInput>(input);
  if (body_.capacity() > kLargestIdleBody && body_.size() < body_.capacity() / 8) {
    std::string().swap(body_);
  }
  body_.clear();
  encode_input(input, body_);
  const store::Journal::Appended appended = journal_.append(stamp, body_);
  const bool syncs_at_once = sync_always_ && !is_mark;
  if (syncs_at_once) {
    journal_.sync(appended.position);
  }
  const bool is_light_reading =
      std::holds_alternative<MessageInput>(input) && body_.size() <= kLargestLightReading;
  const bool wakes_engine = backlog_.add({.record = {appended.position, stamp, body_},
                                          .journalled = appended.written,
                                          .unacknowledged = unacknowledged,
                                          .awaited = !is_mark || mode_ == Mode::kRelayed,
                                          .is_light = is_light_reading || is_mark});
  if (wakes_engine && is_light_reading) {
    host_.wake_for_reading();
  } else if (wakes_engine) {
    host_.wake(host::Worker::kEngine);
  }
  // The sync may have failed after the worker last looked, and no later record would tell it.
  if (appended.wakes_worker || (syncs_at_once && appended.written)) {
    host_.wake(host::Worker::kStore);
  }
  return {appended.written ? Receipt::Outcome::kJournalled : Receipt::Outcome::kInMemory,
          appended.position};
}

void Intake::configure(const plan::Plan& plan) {
  const MutexLock lock(mutex_);
  adopt_limits(plan);
}

void Intake::reload(const plan::Plan& plan) {
  const MutexLock lock(mutex_);
  adopt_limits(plan);
  if (mode_ != Mode::kShut) {
    const std::string tables = ReloadInput::pack(tables_read_for(plan));
    record_now(ReloadInput{plan.expanded, {tables}});
  }
}

void Intake::restate_connections() {
  const MutexLock lock(mutex_);
  if (mode_ != Mode::kShut) {
    for (const auto& [broker, connected] : connected_) {
      record_now(ConnectionInput{broker, connected});
    }
  }
}

void Intake::set_mode(Mode mode) {
  const MutexLock lock(mutex_);
  mode_ = mode;
  // Waits that began before the change were measured on a clock that may since have been set.
  host_.take_stall();
  waiting_since_ = kNever;
}

void Intake::submit_tables(const plan::Plan& plan) {
  const MutexLock lock(mutex_);
  for (const TableInput& table : tables_read_for(plan)) {
    record_now(table);
  }
}

void Intake::adopt_limits(const plan::Plan& plan) {
  payload_limit_ = plan.limits.payload;
  sync_always_ = plan.state.sync == 0;
  journal_.set_limit(plan.state.journal);
  // The other half is for the input that has been applied, and waits for a snapshot.
  backlog_.set_limit(plan.state.journal > 0 ? plan.state.journal / 2 : Backlog::kMemoryLimit);
}

bool Intake::is_pausing() const {
  return flow() != mqtt::Flow::kOpen || host_.monotonic() < last_pause_ + kPauseShownFor;
}

Stamp Intake::now() {
  const MutexLock lock(mutex_);
  return clock_.stamp();
}

}  // namespace weir::input
