// The senders of one key, such as the probes of a room, and how far their clocks disagree.
//
// A key's clock follows its newest record, and so its fastest sender. Left at that, a probe whose
// clock is 50 s slow finds every window closed by one that is 40 s fast. So the key's clocks are
// held back to where the slowest sender's stands, here by 90 s and a margin.
//
// A record's *lag* is its arrival less its time: the error of the sender's clock, plus the time on
// the way. A backlog only adds to that, so a sender's least recent lag tells its clock, and the
// difference between two senders' tells their skew. What the clocks do not explain, such as a
// sender that uploads in batches, is learned from the records that do come out of order. Senders
// in step have neither, and are not held back at all.
//
// A sender more than `max_skew` behind is a *straggler*. Nobody waits for it, and it is named.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"

namespace weir::engine {

// The least of the values of the last half hour to an hour, and always of the last two.
class RecentLeast {
 public:
  void note(Duration value, Time steady);
  Duration get() const { return current_ < previous_ ? current_ : previous_; }

  void shift(Duration step);
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  Duration current_ = kNever;
  Duration previous_ = kNever;
  Time since_ = kFirstTime;  // When `current_` began.
};

// One record, as evidence of its sender's clock.
struct Arrival {
  std::uint64_t sender = 0;
  Time time = 0;
  Duration lag = 0;  // In steady time.
  Time steady = 0;
};

struct Straggler {
  std::uint64_t sender = 0;
  std::string name;
  Duration behind = 0;           // The fastest sender.
  std::optional<Duration> zone;  // The offset from UTC of a local time that would explain it.
  Time heard = 0;
  bool stays = false;  // It was behind for more than one record.

  // A sentence for the operator.
  std::string text() const;
};

class Senders {
 public:
  // Beyond this many, the fastest and the slowest are kept: only they decide how long to wait.
  static constexpr std::size_t kMostSenders = 32;
  static constexpr std::size_t kMostStragglers = 8;

  enum class Standing : std::uint8_t {
    kOrdinary,
    kOvertaken,  // In order for its own sender, but behind another's record.
    kStraggling,
    kSlowClock,  // Straggling, but heard before and never sooner, so the record is no backlog.
  };

  // `margin` is the most that is waited beyond a measured skew, for jitter and drift.
  Standing hear(const Arrival& arrival, Duration max_skew, Duration margin);
  // Before the first `hear`: another sender has this lag, and its first record is still to come.
  void expect(const Arrival& arrival, Duration max_skew);
  // Follows a `hear` that gave kStraggling or kSlowClock. `zone` is the offset from UTC that would
  // make the record's time the present.
  void name_straggler(const Arrival& arrival, std::string_view name, Duration zone);

  // How far the slowest sender may be behind the newest record, without and with the margin.
  Duration skew() const { return skew_; }
  Duration wait() const { return wait_; }
  // No sender has been heard twice, so others are likely still to come.
  bool in_first_round() const { return in_first_round_; }
  std::size_t size() const { return senders_.size(); }
  // Those that stay behind, and were heard in the last hour.
  std::vector<const Straggler*> stragglers(Time steady) const;

  // The wall clock, which the records' times come from, was stepped.
  void shift(Duration step);
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);
  std::size_t bytes() const;

 private:
  // Silence is counted in the key's own time, so that after an outage no sender seems gone while
  // its backlog is still to come.
  struct Sender {
    std::uint64_t id = 0;
    RecentLeast lag;
    Time newest = kFirstTime;
    Time heard = 0;            // The key's newest time at its last record,
    Duration pause = 0;        // and how far that had moved since the one before.
    bool catching_up = false;  // Its backlog says nothing of how its records usually come.
  };

  Sender& find_or_add(const Arrival& arrival, Duration max_skew);
  void make_room(Duration max_skew);
  bool is_present(const Sender& sender) const;
  Duration fastest_lag() const;
  // Of the senders within `max_skew` of the fastest.
  Duration slowest_lag(Duration limit) const;

  absl::InlinedVector<Sender, 1> senders_;
  std::vector<Straggler> stragglers_;
  Time newest_ = kFirstTime;
  Duration leading_lag_ = 0;  // Of the sender of the newest record.
  RecentLeast disorder_;      // Negated: how far behind records came, beyond their clocks' skew.
  Duration skew_ = 0;
  Duration wait_ = 0;
  bool in_first_round_ = true;
};

}  // namespace weir::engine
