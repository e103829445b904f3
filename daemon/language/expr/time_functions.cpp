#include <algorithm>
#include <array>
#include <cmath>

#include "base/time_text.h"
#include "base/value_text.h"
#include "expr/builtin.h"
#include "expr/calendar.h"
#include "expr/operators.h"

namespace weir::expr {
namespace {

TimeZone::Local local_time(const Call& call) { return call.zone.local(call.time(0)); }

template <int CivilTime::* Field>
Value civil_field(const Call& call) {
  return Value::integer(local_time(call).civil.*Field);
}

// A week belongs to the year that holds its Thursday.
Value iso_week(const Call& call) {
  const TimeZone::Local local = local_time(call);
  const Time thursday = call.time(0) + local.utc_offset + ((4 - local.weekday) * kDay);
  return Value::integer(((TimeZone().local(thursday).day_of_year - 1) / 7) + 1);
}

Value time_of_day(const Call& call) {
  const Time wall = call.time(0) + local_time(call).utc_offset;
  return seconds_of(wall - (floor_div(wall, kDay) * kDay));
}

Value from_epoch_seconds(const Call& call) { return add(Value::time(0), call[0]); }

Value from_epoch_millis(const Call& call) {
  const Value micros = multiply(call[0], Value::integer(kMillisecond));
  const Value whole = micros.is(Type::kDouble) ? narrowed(std::round(micros.as_double())) : micros;
  return whole.is(Type::kInt) ? time_value(whole.as_int()) : Value();
}

Value bucket_start(const Call& call) {
  const Duration size = duration_of(call[0]).value_or(0);
  return size > 0 ? time_value(floor_div(call.time(1), size) * size) : Value();
}

Value assembled_time(const Call& call) {
  if (std::ranges::any_of(call.arguments.first(6),
                          [](Value part) { return part.as_int() < 0 || part.as_int() > 9999; })) {
    return {};
  }
  const auto part = [&](std::size_t index) { return static_cast<int>(call.integer(index)); };
  const std::optional<Time> time = civil_instant(
      {part(0), part(1), part(2), part(3), part(4), part(5)}, call.zone, call.arrival);
  return time ? time_value(*time) : Value();
}

Value written_time(const Call& call) {
  std::string& out = scratch_text();
  append_time_as(out, call.time(0), call.text(1), call.zone);
  return bounded_text(out, call.arena);
}

Value scanned_time(const Call& call) {
  const std::optional<Time> time =
      read_time_as(call.text(0), call.text(1), call.zone, call.arrival);
  return time ? time_value(*time) : Value();
}

Value written_duration(const Call& call) {
  const std::optional<Duration> duration = duration_of(call[0]);
  if (!duration) {
    return {};
  }
  return bounded_text(format_duration(*duration), call.arena);
}

Value time_if_text(const Call& call) {
  if (!call[0].is(Type::kText) || !to_number(call[0]).is_null()) {
    return call[0];
  }
  TimeRules rules{.zone = call.zone, .near = call.arrival};
  if (const std::string_view order = call.text_or(1, ""); order == "day_first") {
    rules.date_order = DateOrder::kDayFirst;
  } else if (order == "month_first") {
    rules.date_order = DateOrder::kMonthFirst;
  } else if (order == "year_first") {
    rules.date_order = DateOrder::kYearFirst;
  }
  const std::optional<TimeReading> reading = read_time(call[0], rules);
  return reading ? Value::time(reading->time) : Value();
}

// A time counts seconds, and so does text, which is read as one.
Value seconds_in_unit(const Call& call) {
  const Value epoch = call[1].is(Type::kTime) ? Value() : to_number(call[1]);
  if (epoch.is_null()) {
    return call[0];
  }
  constexpr auto kUnits = std::to_array<std::string_view>({"s", "ms", "us", "ns"});
  const std::string_view unit =
      call.text_or(2, kUnits.at(static_cast<std::size_t>(epoch_unit_of(epoch.number())) - 1));
  if (unit == "excel") {
    return divide(call[0], seconds_of(kDay));
  }
  std::int64_t per_second = 1;
  for (const std::string_view known : kUnits) {
    if (known == unit) {
      const Value scaled = multiply(call[0], Value::integer(per_second));
      return scaled.is(Type::kDouble) ? narrowed(scaled.as_double()) : scaled;
    }
    per_second *= 1000;
  }
  return {};
}

constexpr auto kTimeFunctions = std::to_array<Builtin>({
    {"time", "t|z", [](const Call& c) { return c[0]; }},
    {"time_if_text", "v|sz", time_if_text},
    {"in_unit_of", "nv|s", seconds_in_unit},
    {"parse_time", "sp|z", scanned_time},
    {"make_time", "iiiiii|z", assembled_time},
    {"from_epoch", "n", from_epoch_seconds},
    {"from_epoch_ms", "n", from_epoch_millis},
    {"epoch", "t", [](const Call& c) { return seconds_of(c.time(0)); }},
    {"epoch_ms", "t",
     [](const Call& c) { return Value::integer(floor_div(c.time(0), kMillisecond)); }},
    {"year", "t|z", civil_field<&CivilTime::year>},
    {"month", "t|z", civil_field<&CivilTime::month>},
    {"day", "t|z", civil_field<&CivilTime::day>},
    {"hour", "t|z", civil_field<&CivilTime::hour>},
    {"minute", "t|z", civil_field<&CivilTime::minute>},
    {"second", "t|z", civil_field<&CivilTime::second>},
    {"weekday", "t|z", [](const Call& c) { return Value::integer(local_time(c).weekday); }},
    {"day_of_year", "t|z", [](const Call& c) { return Value::integer(local_time(c).day_of_year); }},
    {"week", "t|z", iso_week},
    {"time_of_day", "t|z", time_of_day},
    {"utc_offset", "tz", [](const Call& c) { return seconds_of(local_time(c).utc_offset); }},
    {"date_trunc", "ut|z",
     [](const Call& c) { return time_value(start_of(c.text(0), c.time(1), c.zone)); }},
    {"time_bucket", "nt", bucket_start},
    {"format_time", "tp|z", written_time},
    {"format_duration", "n", written_duration},
});

}  // namespace

std::span<const Builtin> time_functions() { return kTimeFunctions; }

}  // namespace weir::expr
