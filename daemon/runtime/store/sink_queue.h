// The outputs that wait for one sink, and the order in which they may leave.
//
// Outputs with the same topic, and for a plugin or the history the same key, form a lane. A lane
// keeps its order, but lanes do not wait for each other: those that hold a notice go first, and
// one that is held because the far side refuses its first output is passed by the rest. So outputs
// leave from anywhere in the queue, and a delivery mark names a range rather than a prefix.
//
// Where a later output does arrive before an earlier one that says something about the same
// thing (a notice of the same alarm, or a retained message), the later one stays queued until the
// earlier one is settled. If that arrives after all, the later one is sent again, so that the far
// side ends on the truth. Nothing else that was confirmed is ever handed out again.
#pragma once

#include <absl/container/node_hash_map.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "store/output.h"
#include "store/rows.h"

namespace weir::store {

// A sink is done with its notices, or its results, up to and including a ticket.
struct DeliveryMark {
  bool notices = false;
  Ticket ticket;
  std::optional<Ticket> after;  // This one and those before it are not meant.
};

// Names a queued output. It stays safe to use when the output has gone.
struct OutputRef {
  Ticket ticket;
  bool notice = false;
  std::uint64_t lane = 0;

  bool operator==(const OutputRef&) const = default;
};

// What may be sent: the outputs of the inputs `before` a position, `until` a time.
struct SendGate {
  Position before = std::numeric_limits<Position>::max();
  Time until = kNever;
};

// Outputs that were dropped to make room.
struct OutputLoss {
  std::uint64_t results = 0;
  std::uint64_t notices = 0;
  // The wall times between which they were made. `from` is later than `to` if they are unknown.
  Time from = kNever;
  Time to = kFirstTime;

  void add(const Output& output);
};

struct OutputCounts {
  std::uint64_t queued = 0;
  std::uint64_t bytes = 0;
  std::uint64_t delivered = 0;
  std::uint64_t refused = 0;
  std::uint64_t expired = 0;
  std::uint64_t evicted = 0;
  std::uint64_t replaced = 0;  // Commands that a later one overtook while they waited.
};

class SinkQueue {
 public:
  // What the queues of one outbox have in common.
  struct Shared {
    SendGate gate;
    std::uint64_t bytes = 0;
    std::vector<Ticket> saved_but_gone;
  };

  enum class Pick : std::uint8_t { kOldest, kNewest, kSmallest };
  enum class Removal : std::uint8_t {
    kDelivered,
    kRefused,
    kExpired,
    kEvicted,
    kReplaced,
    kMarked
  };

  explicit SinkQueue(Shared& shared) : shared_(shared) {}
  SinkQueue(const SinkQueue&) = delete;
  SinkQueue& operator=(const SinkQueue&) = delete;

  // In the order of their tickets. `bytes` is the output, encoded.
  void add(const Output& output, std::string bytes);

  // The first waiting output of some lane that is not held. Lanes with a notice come first.
  std::optional<OutputRef> pick(Pick which, Time now) const;
  // The oldest unconfirmed output of a lane, which may be under way.
  std::optional<OutputRef> first_in(std::uint64_t lane) const;
  // The next output that waits in the same lane.
  std::optional<OutputRef> behind(const OutputRef& output) const;
  bool may_send(const OutputRef& output, Time now) const;
  // Does nothing if the lane is empty, and a lane that becomes empty is no longer held.
  void set_held(std::uint64_t lane, bool held);

  // Hands out a waiting output, which borrows from `buffer`, or drops it if it has expired. With
  // `exclusive`, the next notice of the same alarm waits until this one is answered.
  std::optional<Output> take(const OutputRef& output, Time now, bool exclusive,
                             std::string& buffer);
  // One of these answers each `take`. They do nothing if the output was evicted meanwhile.
  void put_back(const OutputRef& output);
  void settle(const OutputRef& output, Removal removal);
  // What should be journalled, so that a recovery does not repeat what has been settled.
  std::vector<DeliveryMark> take_marks() { return std::exchange(marks_, {}); }
  void apply(const DeliveryMark& mark);

  // Drops the oldest results and notices for as long as they have expired.
  void expire(Time now);
  // Drops the oldest result; or else the oldest notice that a later one of its alarm follows; or
  // else the oldest notice. Requires that something is queued.
  void evict();

  void save(bool full, Rows& rows);
  // For an output that has just been added from a row that says `ahead`.
  void restore_ahead(const OutputRef& output);
  static std::string row_name(Ticket ticket);
  // As Outbox::peek.
  bool peek(std::size_t limit, const std::function<void(const Output&)>& visit) const;

  const OutputCounts& counts() const { return counts_; }
  const OutputLoss& loss() const { return loss_; }
  // The part of `loss` since the last call.
  OutputLoss take_new_loss() { return std::exchange(new_loss_, {}); }

 private:
  // kAhead was confirmed before an earlier output that it must follow.
  enum class State : std::uint8_t { kWaiting, kSent, kSentExclusively, kAhead };

  struct Lane;
  struct Entry;
  using Node = std::pair<const Ticket, Entry>;
  using Entries = std::map<Ticket, Entry>;
  using ReadyLanes = std::map<Ticket, Node*>;  // By the ticket of their first waiting output.

  struct Entry {
    std::string bytes;
    Lane* lane = nullptr;
    Node* earlier = nullptr;  // In its lane.
    Node* later = nullptr;
    std::uint64_t series = 0;  // Shared by the notices of one alarm; 0 for a result.
    State state = State::kWaiting;
    bool notice = false;
    bool retain = false;
    bool command = false;
    bool saved = false;

    // Whether the later of two in a lane must arrive last.
    bool is_in_order_with(const Entry& other) const {
      return (series != 0 && series == other.series) || (retain && other.retain);
    }
  };

  struct Lane {
    std::uint64_t id = 0;
    Node* first = nullptr;
    Node* last = nullptr;
    Node* next = nullptr;  // The first that waits.
    std::size_t notices = 0;
    std::size_t ahead = 0;
    bool held = false;
    ReadyLanes* listed_in = nullptr;
    ReadyLanes::iterator listing;
  };

  // Deliveries that one mark will cover.
  struct Run {
    DeliveryMark mark;
    std::uint64_t length = 0;
  };

  static OutputRef ref_of(const Node& node);
  static Node* first_waiting(Node* from);
  static void save(Node& node, Rows& rows);
  Entries& entries(bool notices) { return entries_[notices ? 1 : 0]; }
  Node* find(const OutputRef& output);
  bool waits_for_alarm(const Node& node) const;
  Node* next_of_alarm(const Node& node) const;
  // Removes a command that waits, if a later one of its switch is queued.
  void drop_if_replaced(Node& node);
  void relist(Lane& lane);
  void set_state(Node& node, State state);
  void confirm(Node& node);
  void remove(Node& node, Removal removal);
  void erase(Node& node, Removal removal);
  void unlink(Node& node);
  void mark(Entries::const_iterator settled);
  void end_run();

  Shared& shared_;
  std::array<Entries, 2> entries_;  // Results, and notices.
  absl::node_hash_map<std::uint64_t, Lane> lanes_;
  std::array<ReadyLanes, 2> ready_;  // With a notice, and without.
  std::map<std::pair<std::uint64_t, Ticket>, Node*> notices_by_alarm_;
  std::set<Ticket> superseded_;  // Notices that a later one of their alarm has followed.
  Run run_;                      // Of results. A notice is marked at once.
  std::vector<DeliveryMark> marks_;
  std::vector<OutputRef> to_save_again_;  // Saved ones that have got ahead, or are so no longer.
  OutputCounts counts_;
  OutputLoss loss_;
  OutputLoss new_loss_;
};

}  // namespace weir::store
