#include "durability/journal_tail.h"

#include <fmt/core.h>

#include <algorithm>

#include "store/journal_reader.h"

namespace weir::durability {
namespace {

constexpr Duration kLongestOptionalReplay = kSecond;

// The position after the last input that has a confirmed output.
store::Position end_of_delivered(store::JournalReader& reader) {
  store::Position end = 0;
  while (const std::optional<store::JournalRecord> record = reader.next()) {
    const std::optional<input::Input> input = input::decode_input(record->body);
    if (const auto* delivered = input ? std::get_if<input::DeliveredInput>(&*input) : nullptr) {
      end = std::max(end, delivered->mark.ticket.position + 1);
    }
  }
  return end;
}

void defer(const store::JournalRecord& record, input::Machine& machine, JournalTail& tail) {
  if (tail.unapplied.empty() || tail.unapplied.back().end != record.position) {
    tail.unapplied.emplace_back();
  }
  tail.unapplied.back().add(record);
  const std::optional<input::Input> input = input::decode_input(record.body);
  if (!input || !input::Machine::is_plausible(record.stamp)) {
    tail.found_loss = true;
    return;
  }
  tail.last = {std::max(record.stamp.steady, tail.last.value_or(machine.now()).steady),
               record.stamp.wall};
  tail.has_reload = tail.has_reload || std::holds_alternative<input::ReloadInput>(*input);
  if (const auto* delivered = std::get_if<input::DeliveredInput>(&*input)) {
    machine.outbox().apply(delivered->sink, delivered->mark);
  }
}

Error unreadable(const store::JournalReader& reader) {
  return {fmt::format(
      "the journal cannot be read, and is left as it is: {}; mend its permissions or the disk, "
      "or move it away to start without it",
      reader.obstacle())};
}

}  // namespace

Result<JournalTail> replay_tail(const store::Folder& folder, store::Position covered,
                                input::Machine& machine, host::Host& host) {
  store::JournalReader scout(folder.files(), folder.path());
  scout.seek(covered);
  const store::Position delivered = end_of_delivered(scout);
  if (!scout.obstacle().empty()) {
    return unreadable(scout);
  }

  JournalTail tail;
  store::JournalReader reader(folder.files(), folder.path());
  reader.seek(covered);
  const Time deadline = host.monotonic() + kLongestOptionalReplay;
  machine.set_replaying(true);
  while (const std::optional<store::JournalRecord> record = reader.next()) {
    if (record->position >= delivered && machine.started() && host.monotonic() >= deadline) {
      defer(*record, machine, tail);
    } else {
      ++tail.replayed;
      tail.found_loss |= !machine.apply(*record, record->position != machine.position());
    }
  }
  machine.set_replaying(false);
  if (!reader.obstacle().empty()) {
    return unreadable(reader);
  }
  if (reader.found_loss()) {
    host.log(host::Severity::kError,
             "part of the journal is missing or damaged; its input is lost");
    tail.found_loss = true;
  }
  tail.end = tail.unapplied.empty() ? machine.position() : tail.unapplied.back().end;
  if (!tail.last && machine.started()) {
    tail.last = machine.now();
  }
  return tail;
}

}  // namespace weir::durability
