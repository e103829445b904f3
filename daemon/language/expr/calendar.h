// Times by the calendar of a zone: cut down to a unit, and written or read by a pattern.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time_zone.h"

namespace weir::expr {

Status check_calendar_unit(std::string_view unit);
// The start of the local `unit` that holds `time`.
Time start_of(std::string_view unit, Time time, const TimeZone& zone);

// Nothing if there is no such date or time of day. `near` picks within a repeated hour.
std::optional<Time> civil_instant(const CivilTime& civil, const TimeZone& zone, Time near);

// Patterns are a part of `strftime`'s, the same in every locale.
Status check_time_pattern(std::string_view pattern);
void append_time_as(std::string& out, Time time, std::string_view pattern, const TimeZone& zone);
std::optional<Time> read_time_as(std::string_view text, std::string_view pattern,
                                 const TimeZone& zone, Time near);

}  // namespace weir::expr
