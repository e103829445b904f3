#include "explain/alarm_periods.h"

#include <utility>

#include "base/time_text.h"
#include "explain/words.h"

namespace weir::explain {
namespace {

Time moment_in(Value fields, std::string_view name) {
  const Value moment = fields.member(name);
  return moment.is(Type::kTime) ? moment.as_time() : read_time(moment).value_or(TimeReading()).time;
}

// The fields are those of an event, or of an alarm's state.
AlarmPeriod period_from(Value fields, std::string_view beginning, bool is_held) {
  return {.alert = text_in(fields, "alert"),
          .severity = text_in(fields, "severity"),
          .no_data = text_in(fields, "reason") == "no_data",
          .is_held = is_held,
          .from = moment_in(fields, beginning)};
}

}  // namespace

void write_period(const AlarmPeriod& period, JsonWriter& json) {
  json.begin_object();
  json.key("alert").text(period.alert);
  json.key("severity").text(period.severity);
  json.key("no_data").boolean(period.no_data);
  json.key("held").boolean(period.is_held);
  json.key("from").integer(floor_div(period.from, kMillisecond));
  json.key("until").value(
      period.until == kNever ? Value() : Value::integer(floor_div(period.until, kMillisecond)));
  json.end_object();
}

void AlarmPeriods::take(const engine::LogEvent& event) {
  const bool raises = event.event == "raised" || event.event == "held_back";
  if (!raises && event.event != "cleared" && event.event != "held_back_cleared") {
    return;
  }
  const Value fields = Value::map(event.fields);
  const bool is_held = event.event.starts_with("held_back");
  const bool is_reminder = !fields.member("reminder").is_null();
  const std::string alert = text_in(fields, "alert");
  const std::string id = text_in(fields, "alert_id");
  const auto open = open_.find(alert);
  const bool is_known = open != open_.end() && open->second.alert_id == id;
  if (is_known && is_reminder) {
    return;
  }
  if (is_known) {
    close(open->second.period, moment_in(fields, "time"));
  } else if (!raises) {
    close(period_from(fields, "since", is_held), moment_in(fields, "time"));
  }
  if (raises) {
    open_[alert] = {id, period_from(fields, is_reminder ? "since" : "time", is_held)};
  } else {
    open_.erase(alert);
  }
}

void AlarmPeriods::close(AlarmPeriod period, Time until) {
  period.until = until;
  closed_.push_back(std::move(period));
  if (closed_.size() > kMostPeriods) {
    closed_.pop_front();
  }
}

void AlarmPeriods::write(Value state, JsonWriter& json) const {
  json.begin_list();
  for (const AlarmPeriod& period : closed_) {
    write_period(period, json);
  }
  for (const Value step : items_of(state.member("steps"))) {
    for (const Value alarm : items_of(step.member("state").member("alerts"))) {
      if (text_in(alarm, "state") != "raised" || !alarm.member("internal").is_null()) {
        continue;
      }
      const auto open = open_.find(text_in(alarm, "alert"));
      const bool is_known =
          open != open_.end() && open->second.alert_id == text_in(alarm, "alert_id");
      write_period(is_known ? open->second.period
                            : period_from(alarm, "since", alarm.member("time").is_null()),
                   json);
    }
  }
  json.end_list();
}

}  // namespace weir::explain
