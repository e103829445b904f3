#include "input/first_deliveries.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"

namespace weir::input {
namespace {

using store::RedeliveryFilter;

// Starts the name of a run's row, where the filter's own rows have the number of a block.
constexpr char kRunRow = '\xff';

}  // namespace

std::size_t FirstDeliveries::offer(const MessageInput& message, bool is_command, Time now,
                                   Take take) {
  if (message.packet_id == 0) {
    if (message.id && !ids_.admit(*message.id, now)) {
      return 1;
    }
    take(message, is_command);
    return 0;
  }
  Session& session = session_of(message.broker);
  if (message.duplicate || session.run != Run::kNone) [[unlikely]] {
    follow_run(session, message, take);
  }
  if (session.run == Run::kNewIds) [[unlikely]] {
    session.hold({std::string(message.topic), std::string(message.payload), message.retained,
                  is_command, message.packet_id});
    session.held_until = now + kLongestHold;
    next_due_ = std::min(next_due_, session.held_until);
    return match_with_last_taken(session, message.broker, take);
  }
  if (session.run == Run::kPastRepeats &&
      session.taken.knows_near_gap(message.packet_id, message.topic, message.payload)) {
    return 1;
  }
  if (!session.taken.admit(message.packet_id, session.run == Run::kSameIds, message.topic,
                           message.payload)) {
    return 1;
  }
  take(message, is_command);
  return 0;
}

// A run is flagged messages with consecutive ids. Its first shows whether the broker keeps ids: it
// is then a known message, or the one after the last.
void FirstDeliveries::follow_run(Session& session, const MessageInput& message, Take take) {
  const std::uint16_t id = message.packet_id;
  const bool continues = session.run != Run::kNone && message.duplicate &&
                         id == RedeliveryFilter::id_after(session.last_id);
  session.last_id = id;
  if (continues) {
    return;
  }
  // A new connection sends again those of the held messages whose acknowledgement was lost.
  if (message.duplicate && id == 1 && !session.held.empty() &&
      session.held.front().packet_id == 1) {
    session.rewind_to(RedeliveryFilter::content_of(message.topic, message.payload));
    return;
  }
  pass_held_on(session, message.broker, take);
  if (!message.duplicate) {
    session.run = Run::kNone;
  } else if (session.taken.comes_next(id) ||
             session.taken.knows(id, message.topic, message.payload)) {
    session.run = Run::kSameIds;
  } else {
    session.run = Run::kNewIds;
  }
}

std::size_t FirstDeliveries::match_with_last_taken(Session& session, std::string_view broker,
                                                   Take take) {
  const RedeliveryFilter::Fit fit = session.taken.fit_of(session.held_contents);
  // Ids also skip where a broker keeps them: it may drop a message, and a pair keeps its own marks
  // out of the journal. So a run that does not start at 1 must fit better than chance would make
  // it.
  const bool is_telling =
      session.held.front().packet_id == 1 ||
      (session.held.size() > 1 && session.taken.count_of(session.held_contents.front()) == 1);
  if (fit == RedeliveryFilter::Fit::kEnd && is_telling) {
    return end_holding(session).size();
  }
  if (fit != RedeliveryFilter::Fit::kEarlier || session.held_bytes > kMostHeldBytes) {
    pass_held_on(session, broker, take);
  }
  return 0;
}

void FirstDeliveries::Session::hold(Held message) {
  held_contents.push_back(RedeliveryFilter::content_of(message.topic, message.payload));
  held_bytes += message.topic.size() + message.payload.size();
  held.push_back(std::move(message));
}

void FirstDeliveries::Session::rewind_to(RedeliveryFilter::Content content) {
  for (bool found = std::ranges::count(held_contents, content) == 0; !found;) {
    found = held_contents.back() == content;
    held_bytes -= held.back().topic.size() + held.back().payload.size();
    held_contents.pop_back();
    held.pop_back();
  }
}

std::vector<FirstDeliveries::Held> FirstDeliveries::end_holding(Session& session) {
  session.run = Run::kPastRepeats;
  session.held_contents.clear();
  session.held_bytes = 0;
  session.held_until = kNever;
  find_next_due();
  return std::exchange(session.held, {});
}

void FirstDeliveries::find_next_due() {
  next_due_ = kNever;
  for (const auto& [broker, session] : sessions_) {
    next_due_ = std::min(next_due_, session.held_until);
  }
}

void FirstDeliveries::stop_waiting(std::string_view broker) {
  if (const auto found = sessions_.find(broker); found != sessions_.end()) {
    found->second.held_until = kNever;
    find_next_due();
  }
}

void FirstDeliveries::wait_again(std::string_view broker, Time now) {
  if (const auto found = sessions_.find(broker);
      found != sessions_.end() && !found->second.held.empty()) {
    found->second.held_until = now + kLongestHold;
    find_next_due();
  }
}

void FirstDeliveries::wait_longer(Time now) {
  for (auto& [broker, session] : sessions_) {
    session.held_until = session.held_until == kNever ? kNever : now + kLongestHold;
  }
  find_next_due();
}

void FirstDeliveries::pass_held_on(Session& session, std::string_view broker, Take take) {
  if (session.held.empty()) {
    return;
  }
  for (const Held& held : end_holding(session)) {
    if (session.taken.knows_near_gap(held.packet_id, held.topic, held.payload)) {
      continue;
    }
    session.taken.admit(held.packet_id, false, held.topic, held.payload);
    take({broker, held.topic, held.payload, held.retained, true, held.packet_id}, held.is_command);
  }
}

void FirstDeliveries::release(Time now, Take take) {
  next_due_ = kNever;
  for (auto& [broker, session] : sessions_) {
    if (session.held_until <= now) {
      pass_held_on(session, broker, take);
    }
    next_due_ = std::min(next_due_, session.held_until);
  }
}

void FirstDeliveries::skip(const MessageInput* message, Time now) {
  const auto discard = [](const MessageInput& /*message*/, bool /*is_command*/) {};
  release(now, discard);
  if (message != nullptr) {
    offer(*message, false, now, discard);
  }
}

void FirstDeliveries::note_gap() {
  for (auto& [broker, session] : sessions_) {
    session.taken.note_gap();
  }
}

void FirstDeliveries::forget_brokers_unless(
    absl::FunctionRef<bool(std::string_view broker)> is_kept) {
  std::erase_if(sessions_, [&](const auto& entry) { return !is_kept(entry.first); });
}

void FirstDeliveries::forget_session(std::string_view broker, Take take) {
  Session& session = session_of(broker);
  pass_held_on(session, broker, take);
  session.run = Run::kNone;
  session.taken.clear();
}

FirstDeliveries::Session& FirstDeliveries::session_of(std::string_view broker) {
  const auto found = sessions_.find(broker);
  return found != sessions_.end() ? found->second : sessions_[std::string(broker)];
}

void FirstDeliveries::save(bool full, store::Rows& rows) {
  ids_.save(full, rows);
  for (auto& [broker, session] : sessions_) {
    session.taken.save(broker, full, rows);
    const std::string name = kRunRow + broker;
    const bool had_row = std::exchange(session.has_saved_run, session.run != Run::kNone);
    if (session.run == Run::kNone) {
      if (had_row && !full) {
        rows.add({store::Section::kRedelivery, name, std::nullopt});
      }
      continue;
    }
    std::string bytes;
    ByteWriter out(bytes);
    out.choice(session.run);
    out.u16(session.last_id);
    out.i64(session.held_until);
    out.count(session.held.size());
    for (const Held& held : session.held) {
      out.text(held.topic);
      out.text(held.payload);
      out.flag(held.retained);
      out.flag(held.is_command);
      out.u16(held.packet_id);
    }
    rows.add({store::Section::kRedelivery, name, bytes});
  }
}

bool FirstDeliveries::restore(const store::Row& row) {
  if (SeenIds::owns(row)) {
    return ids_.restore(row);
  }
  Session& session = session_of(RedeliveryFilter::broker_of(row));
  if (!row.name.starts_with(kRunRow)) {
    return session.taken.restore(row);
  }
  ByteReader in(row.bytes.value_or(""));
  session.has_saved_run = true;
  session.run = in.choice(Run::kPastRepeats);
  session.last_id = in.u16();
  const Time held_until = in.time();
  for (std::size_t left = in.count(); left > 0; --left) {
    session.hold({std::string(in.text()), std::string(in.text()), in.flag(), in.flag(), in.u16()});
  }
  if (!in.ok()) {
    end_holding(session);
  } else if (!session.held.empty()) {
    session.held_until = held_until;
    next_due_ = std::min(next_due_, held_until);
  }
  return in.ok();
}

}  // namespace weir::input
