// Passes each message from a broker on once, although the broker may send it again.
//
// Most brokers send a message again under its packet id, which `store::RedeliveryFilter` knows at
// once. RabbitMQ numbers the packets of each connection from 1, so there only the topic and payload
// are left to go by, and a sensor may well send the same twice. But what a broker sends again is
// all that it has no acknowledgement for, in order: first the very last messages that were taken,
// then any that never arrived. So after `a b c d` the flagged run `c d e` is two repeats and a new
// message, while in the run `c e` both are new. To tell these apart `c` is held back until the next
// message, or for `kLongestHold`. Where several readings fit, the one with the fewest repeats is
// taken. A run that a broken connection cuts short goes on in the next connection, and time in
// which the broker cannot be heard does not count as holding. Where input was lost, a run or the
// messages before it have holes, so near such a gap each flagged message is also judged by itself.
//
// A message from a plugin's input is a repeat only if it has an id that `SeenIds` knows.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "input/input.h"
#include "input/seen_ids.h"
#include "store/redelivery.h"

namespace weir::input {

// Times are steady. The same inputs give the same messages, so it can follow a journal.
class FirstDeliveries {
 public:
  // A broker sends its run at once, as all of it was under way together before.
  static constexpr Duration kLongestHold = 2 * kSecond;
  // A run that would need more held back is passed on as new.
  static constexpr std::size_t kMostHeldBytes = std::size_t{4} << 20;

  using Take = absl::FunctionRef<void(const MessageInput& message, bool is_command)>;

  // Gives `take` the messages that are now known to be new, in order, and returns how many are now
  // known to be repeats.
  std::size_t offer(const MessageInput& message, bool is_command, Time now, Take take);
  // When `release` has messages to give, or kNever.
  Time next_due() const { return next_due_; }
  void release(Time now, Take take);
  // The broker is away, so what is held for it waits until `wait_again`.
  void stop_waiting(std::string_view broker);
  void wait_again(std::string_view broker, Time now);
  // No broker could be heard until now, so each wait that is running begins afresh.
  void wait_longer(Time now);
  // For an input that crashes the daemon; `message` is null if it holds none. Whatever the input
  // would have passed on counts as taken, so that it cannot come back, even as a redelivery.
  void skip(const MessageInput* message, Time now);
  // Input may have been lost since the last call.
  void note_gap();
  void forget_session(std::string_view broker, Take take);
  void forget_brokers_unless(absl::FunctionRef<bool(std::string_view broker)> is_kept);
  const SeenIds& ids() const { return ids_; }

  void save(bool full, store::Rows& rows);
  // Takes a row of `Section::kRedelivery`. False if it is damaged.
  bool restore(const store::Row& row);

 private:
  // How the flagged messages that follow are judged. The numbers are part of the stored format.
  enum class Run : std::uint8_t { kNone, kSameIds, kNewIds, kPastRepeats };

  struct Held {
    std::string topic;
    std::string payload;
    bool retained = false;
    bool is_command = false;
    std::uint16_t packet_id = 0;
  };

  struct Session {
    store::RedeliveryFilter taken;
    Run run = Run::kNone;
    std::uint16_t last_id = 0;  // Of the run.
    std::vector<Held> held;
    std::vector<store::RedeliveryFilter::Content> held_contents;
    std::size_t held_bytes = 0;
    Time held_until = kNever;
    bool has_saved_run = false;

    void hold(Held message);
    // Lets go of the last held message with that content, and of those after it.
    void rewind_to(store::RedeliveryFilter::Content content);
  };

  Session& session_of(std::string_view broker);
  void find_next_due();
  void follow_run(Session& session, const MessageInput& message, Take take);
  std::size_t match_with_last_taken(Session& session, std::string_view broker, Take take);
  void pass_held_on(Session& session, std::string_view broker, Take take);
  std::vector<Held> end_holding(Session& session);

  std::map<std::string, Session, std::less<>> sessions_;  // By broker.
  SeenIds ids_;
  Time next_due_ = kNever;
};

}  // namespace weir::input
