// Judges an alarm's kept records again when something that they depend on has changed.
//
// A refresh acts only on a condition that comes out differently than it last did. So it may be
// asked for too often at no harm, and an old reading cannot undo what later records have done.
#pragma once

#include <optional>
#include <string>

#include "steps/alarm_conditions.h"

namespace weir::steps {

struct Occasion {
  std::string text;
  Time time = 0;
  // The conditions may have turned although the record works out the same.
  bool certain = false;
};

// These say whether `conditions` has changed. The caller then flips the triggers that are due.
bool refresh_settings(AlarmConditions& conditions, const Occasion& occasion, Context& context);
bool refresh_conditions(AlarmConditions& conditions, const Occasion& occasion, Context& context);

// When an alarm must be refreshed although no cause comes from outside.
class RefreshTimer {
 public:
  // Notes when the first of the values that were judged at `time` runs out.
  void arm(const AlarmConditions& conditions, Time time, const Context& context);
  // A record of this time waits to be taken, with a table's old row.
  void again_after(Time time) { again_after_ = time; }
  Moment due() const;
  // Takes what is due. Nothing if it has turned out to be needless.
  std::optional<Occasion> fire(const AlarmConditions& conditions, const Context& context);

  bool operator==(const RefreshTimer&) const = default;
  void shift(Duration step);
  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  Time changes_at_ = kNever;
  Time again_after_ = kNever;
};

}  // namespace weir::steps
