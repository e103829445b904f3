// When one key's alarms were raised, by the key's own clock, whether or not anybody was told. It
// follows the events of the alarm log, since an alarm that is held back gives no notice.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "base/json_writer.h"
#include "engine/sink.h"

namespace weir::explain {

// A stretch in which an alarm stood the same.
struct AlarmPeriod {
  std::string alert;
  std::string severity;  // Empty if it is not known.
  bool no_data = false;
  bool is_held = false;
  Time from = 0;
  Time until = kNever;
};

// Writes `{alert, severity, no_data, held, from, until}`, with times in milliseconds.
void write_period(const AlarmPeriod& period, JsonWriter& json);

class AlarmPeriods {
 public:
  // The oldest beyond these are dropped.
  static constexpr std::size_t kMostPeriods = 1000;

  void take(const engine::LogEvent& event);
  // Writes a list. `state` is the key's present one, as `weir state` gives it. It says which alarms
  // are still raised, since the events may lack a beginning or an end.
  void write(Value state, JsonWriter& json) const;

 private:
  struct Open {
    std::string alert_id;
    AlarmPeriod period;
  };

  void close(AlarmPeriod period, Time until);

  std::deque<AlarmPeriod> closed_;
  std::map<std::string, Open> open_;  // By alert.
};

}  // namespace weir::explain
