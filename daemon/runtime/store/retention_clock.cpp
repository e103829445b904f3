#include "store/retention_clock.h"

#include <algorithm>
#include <cstdlib>

namespace weir::store {

RetentionClock::RetentionClock(Database& database, std::string_view owner)
    : database_(database), owner_(Value::text(owner)) {
  database.execute(
      "CREATE TABLE IF NOT EXISTS _clock (stretch INTEGER PRIMARY KEY, owner TEXT NOT NULL, "
      "began INTEGER NOT NULL, ended INTEGER NOT NULL, origin INTEGER NOT NULL)");
}

void RetentionClock::advance(Time wall, Duration elapsed,
                             const std::function<std::optional<Time>()>& newest_row) {
  Statement last(database_,
                 "SELECT ended, origin FROM _clock WHERE owner = ? ORDER BY stretch DESC LIMIT 1");
  if (last.with(owner_).step()) {
    running_ = std::clamp(last.integer(0).value_or(0), -kLongestDuration, kLongestDuration);
    origin_ = std::clamp(last.integer(1).value_or(0), kFirstTime, kLastTime);
  } else {
    origin_ = std::min(newest_row().value_or(wall), wall);
    begin_stretch();
  }
  const Duration shown = wall - origin_ - running_;
  if (std::abs(shown - elapsed) >= kLeastJump) {
    running_ += elapsed;
    origin_ = wall - running_;
    begin_stretch();
    return;
  }
  running_ += shown;
  Statement(database_,
            "UPDATE _clock SET ended = ?2 "
            "WHERE stretch = (SELECT max(stretch) FROM _clock WHERE owner = ?1)")
      .with(owner_, Value::integer(running_))
      .step();
}

void RetentionClock::begin_stretch() {
  constexpr std::int64_t kMostStretches = 10'000;
  Statement(database_, "INSERT INTO _clock (owner, began, ended, origin) VALUES (?1, ?2, ?2, ?3)")
      .with(owner_, Value::integer(running_), Value::integer(origin_))
      .step();
  Statement(database_, "DELETE FROM _clock WHERE owner = ? AND stretch <= last_insert_rowid() - ?")
      .with(owner_, Value::integer(kMostStretches))
      .step();
}

// The first stretch also stands for the time before it.
Time RetentionClock::cutoff(Duration keep) {
  const Duration then = running_ - keep;
  Statement stretch(database_,
                    "SELECT origin FROM _clock WHERE owner = ?1 AND stretch = coalesce("
                    "(SELECT max(stretch) FROM _clock WHERE owner = ?1 AND began <= ?2), "
                    "(SELECT min(stretch) FROM _clock WHERE owner = ?1))");
  if (!stretch.with(owner_, Value::integer(then)).step()) {
    return kFirstTime;
  }
  return then + std::clamp(stretch.integer(0).value_or(kFirstTime), kFirstTime, origin_);
}

}  // namespace weir::store
