// Judges an alert's alarms against what really happened, which is when its `when` was true.
//
// Each stretch in which it was true is a *crossing*. Noise breaks real trouble into many, so
// crossings are joined into an *excursion* for as long as `when` is true more than it is false, and
// has not been false for a third of `long_from` more than true since the excursion's last peak. An
// excursion that lasts `long_from` is *long*, and must have an alarm. A crossing is *noise* if it
// is a minute at most, or under a third of `long_from` with another one within `long_from` of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.h"

namespace weir::explain {

struct Period {
  Time from = 0;
  Time until = 0;

  Duration length() const { return until - from; }
};

struct AlarmScore {
  std::uint64_t alarms = 0;
  // Alarms raised by noise, and the second and later ones of a long excursion.
  std::uint64_t chatter = 0;
  // Alarms that stayed raised long after their trouble, and so would hide the next.
  std::uint64_t stale = 0;
  // For each long excursion of any key, the time from its start to its alarm. None if it had none.
  std::vector<std::optional<Duration>> delays;

  std::uint64_t missed() const;
  // These two are over the excursions that had an alarm, and the second against another score.
  std::optional<Duration> worst_delay() const;
  std::optional<Duration> worst_delay_added_to(const AlarmScore& other) const;
};

// What happened to one key.
class KeyConduct {
 public:
  // The crossings are in order. `first_number` is the place in a score's `delays` of this key's
  // first long excursion.
  KeyConduct(std::vector<Period> crossings, Duration long_from, std::size_t first_number);

  const std::vector<Period>& excursions() const { return excursions_; }
  // Takes a key's alarms in order, each from its raise to its clear, or else to the past's `end`.
  void judge(Period alarm, Time end, AlarmScore& score) const;

 private:
  bool is_noise(std::size_t crossing) const;

  std::vector<Period> crossings_;
  std::vector<Period> excursions_;  // The long ones.
  Duration long_from_;
  std::size_t first_number_;
};

}  // namespace weir::explain
