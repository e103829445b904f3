// What a node does while it serves: it feeds a standby that asks, gives up one that fails, and says
// how far outputs may go.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "failover/feed.h"
#include "failover/node_context.h"

namespace weir::failover {

class Leader {
 public:
  Leader(NodeContext& daemon, const Topics& topics, Duration timeout)
      : daemon_(daemon), topics_(topics), timeout_(timeout) {}

  // With `may_start`, a standby that asks for a stream gets one.
  void hear_other(const Beat& beat, bool may_start, Time now);
  void hear_own(const Beat& beat);
  void add(const store::JournalRecord& record, Time now);
  void add(const Mark& mark);
  void check(Time now);
  void drop_standby(std::string_view reason);

  // Fills in the stream and the lag of a beat that has its number.
  void describe(Beat& beat, Time now);
  // Returns when to call again.
  Time pump(Time now);
  void flush();

  // Null without a standby.
  const Feed* feed() const { return feed_ ? &*feed_ : nullptr; }
  bool in_step() const { return feed_ && feed_->in_step(); }
  // The first input whose outputs must wait.
  Position held_from() const { return held_from_.value_or(std::numeric_limits<Position>::max()); }

 private:
  void start_feed(const Beat& request, Time now);
  Feed::Send sender();

  NodeContext& daemon_;
  const Topics& topics_;
  const Duration timeout_;
  std::optional<Feed> feed_;
  std::uint64_t last_stream_ = 0;
  Time next_start_ = kFirstTime;
  // A dropped standby may still believe that it is in step. So outputs stay held until a beat that
  // says otherwise has come back, which proves that the broker has passed it on.
  std::optional<Position> held_from_;
  std::uint64_t last_beat_in_step_ = 0;
};

}  // namespace weir::failover
