// Decides which rows of the history are old enough to remove, without trusting the wall clock.
//
// A gateway that starts once with its clock 40 days ahead would take every row of a 30-day table
// for expired. No rule can tell that from 40 days without power, so neither counts: a row goes only
// when it is older than `keep` by the clock, and also older than what the clock showed `keep` of
// running time ago. A jump of the clock thus delays a removal until Weir has run for `keep` since,
// when the rows from before it are that old for certain. A table still never holds more than `keep`
// of running time.
//
// The table `_clock` has a row for each stretch of running time in which the clock did not jump.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "store/sqlite.h"

namespace weir::store {

// It lives within one transaction. Failures are the database's to remember.
class RetentionClock {
 public:
  // A smaller jump, such as that of a restart, counts as running time.
  static constexpr Duration kLeastJump = 15 * kMinute;

  // Each writer of the file is an `owner` with a clock of its own.
  RetentionClock(Database& database, std::string_view owner);

  // Notes that the owner has run for `elapsed` since its last call, and that the clock shows
  // `wall`. In a file that has no clock yet, the time of the newest row stands for that last call.
  void advance(Time wall, Duration elapsed, const std::function<std::optional<Time>()>& newest_row);
  // After `advance`. Rows older than this may go.
  Time cutoff(Duration keep);

 private:
  void begin_stretch();

  Database& database_;
  Value owner_;
  Duration running_ = 0;
  Time origin_ = 0;  // The wall time less the running time.
};

}  // namespace weir::store
