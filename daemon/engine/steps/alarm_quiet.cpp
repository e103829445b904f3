// An alarm's conditions to a Quiet, and back.
#include <algorithm>

#include "steps/alarm_conditions.h"

namespace weir::steps {

bool is_quiet_record(const AlertRule& rule, const Record& record, Arena& arena) {
  const expr::Frame frame{record, arena};
  const auto is_quiet = [&](const plan::AlertLevel& level) {
    return level.when.test(frame) == kQuietVerdict.when &&
           (!level.clear || level.clear->test(frame) == kQuietVerdict.clear);
  };
  const auto is_read = [&](const plan::Readings& set) { return has_reading(record, set); };
  return std::ranges::all_of(rule.alert.levels, is_quiet) &&
         std::ranges::all_of(rule.alert.readings, is_read);
}

void AlarmConditions::copy_to(Quiet& quiet, Arena& arena) const {
  quiet.times.heard = heard_;
  quiet.times.latest = latest_;
  if (!triggers_.empty()) {
    triggers_.front().copy_to(quiet.times);
  }
  if (!records_.data().empty()) {
    quiet.last = records_.data().view(arena);
  }
}

bool AlarmConditions::is(const Quiet& quiet) const {
  return !silent_ && !stirred_ && !stale_ && unknowns_ == 0 && !past_data_ &&
         !records_.any_apart() && seen_ == quiet.last.has_value() && heard_ == quiet.times.heard &&
         latest_ == quiet.times.latest &&
         std::ranges::count(triggers_, Trigger(quiet)) == std::ssize(triggers_) &&
         (quiet.last ? records_.data().equals(*quiet.last) : records_.data().empty());
}

void AlarmConditions::assign(const Quiet& quiet) {
  seen_ = quiet.last.has_value();
  heard_ = quiet.times.heard;
  latest_ = quiet.times.latest;
  std::ranges::fill(triggers_, Trigger(quiet));
  records_.replace_data(quiet.last);
}

}  // namespace weir::steps
