// Finds the messages that the leader took from the broker but did not pass on before it failed.
//
// Each node reads the sources through a session of its own. A standby keeps what it hears, and
// notes what the leader's journal brings. To match the two even where messages are equal, it
// publishes marks: a mark reaches both nodes at the same place in their input, so all before it can
// be forgotten. At a takeover, what was only heard becomes input, and what was only in the journal
// is left out when it arrives.
//
// Any thread may call it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "failover/wire.h"
#include "mqtt/connection.h"
#include "store/redelivery.h"

namespace weir::failover {

class InputMatcher {
 public:
  // Beyond these the oldest are forgotten, and a takeover before the next mark is not exact.
  static constexpr std::size_t kHeardBytes = std::size_t{32} << 20;
  static constexpr std::size_t kAppliedCount = 500'000;

  struct Heard {
    std::string topic;
    std::string payload;
    bool duplicate = false;
    std::uint16_t packet_id = 0;
    Time at = 0;
  };

  // Marks are numbered from `first_mark`. Messages are compared by the first `compared` bytes of
  // their payload, as a journal cuts long ones.
  InputMatcher(std::uint64_t first_mark, std::size_t compared)
      : next_mark_(first_mark), first_mark_(first_mark), compared_(compared) {}
  void set_compared(std::size_t compared);

  // Everything from the node's session goes through one of these. `admit` is false for a message
  // that the state already has; a standby keeps the others.
  bool admit(const mqtt::Incoming& message);
  void keep(const mqtt::Incoming& message, Time now);
  void hear_mark(std::uint64_t id);
  void forget_session();

  // While the leader's stream is sure to make room, the session is left unread when it is far
  // ahead of that stream, and the broker keeps the rest.
  void set_in_step(bool in_step);
  bool wants_more() const;

  std::uint64_t make_mark();
  bool has_heard(std::uint64_t mark) const;
  bool has_heard_any() const;

  // The state is now a leader's snapshot. `settle` must follow before a takeover.
  void rebase();
  // The state has taken this message from the leader's journal.
  void applied(Position position, std::string_view topic, std::string_view payload);
  // For a mark that it has heard.
  void settle(const Mark& mark);
  // Whether nothing was forgotten for want of room.
  bool is_whole() const;

  // The messages that the state lacks, oldest first.
  std::vector<Heard> take_over();
  // Whether messages that the state already has may still arrive. The next mark that comes back
  // ends that.
  bool awaits_applied() const;

 private:
  struct HeardMark {
    std::uint64_t id = 0;
    std::uint64_t after = 0;  // This many messages.
  };

  struct Applied {
    Position position = 0;
    std::uint64_t hash = 0;
  };

  std::uint64_t hash_of(std::string_view topic, std::string_view payload) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool take_awaited(std::string_view topic, std::string_view payload)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void forget_oldest() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable Mutex mutex_;
  std::uint64_t next_mark_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t first_mark_ ABSL_GUARDED_BY(mutex_);  // Since the last takeover.
  std::size_t compared_ ABSL_GUARDED_BY(mutex_);
  store::RedeliveryFilter filter_ ABSL_GUARDED_BY(mutex_);

  std::deque<Heard> heard_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t forgotten_ ABSL_GUARDED_BY(mutex_) = 0;  // How many came before `heard_`.
  std::size_t heard_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::deque<HeardMark> marks_ ABSL_GUARDED_BY(mutex_);
  std::deque<Applied> applied_ ABSL_GUARDED_BY(mutex_);
  Position applied_from_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::flat_hash_map<std::uint64_t, std::size_t> awaited_
      ABSL_GUARDED_BY(mutex_);  // Counts, by hash.
  bool whole_ ABSL_GUARDED_BY(mutex_) = true;
  bool in_step_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace weir::failover
