// The step `throttle`.
#include "config/step_kind.h"

namespace weir::config {
namespace {

struct ThrottleDraft {
  Duration interval = 0;
};

std::optional<ThrottleDraft> read_throttle(const WrittenStep& written) {
  return ThrottleDraft{written.item.quantity(written.key).value_or(kSecond)};
}

std::optional<plan::Step> compile_throttle(const ThrottleDraft& step,
                                           const plan::StepContext& context) {
  plan::Flow& flow = context.flow;
  plan::Throttle throttle{
      .interval = step.interval, .meaning = flow.stream.meaning, .of_notices = flow.notices};
  for (const std::string& name : flow.alarm_fields) {
    if (const std::optional<Slot> slot = flow.stream.layout->find(name)) {
      throttle.alarm.push_back(*slot);
    }
  }
  if (throttle.alarm.size() < flow.alarm_fields.size()) {
    throttle.alarm.clear();
  }
  flow.stream.meaning = throttle.meaning.with("throttle").with(step.interval);
  const std::string text =
      "one record in " + format_duration(step.interval) +
      (throttle.of_notices ? "; each alert's latest notice waits its turn" : "");
  return plan::Step{.work = throttle, .description = {text}, .in_reach = true};
}

}  // namespace

constexpr StepKind kThrottleStep = step_kind<ThrottleDraft, read_throttle, compile_throttle>(
    safe({"throttle", kPeriod, "", "Passes a record, then none for this long"}));

}  // namespace weir::config
