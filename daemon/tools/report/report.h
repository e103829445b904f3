// The record of a period that an inspector reads: `make_report` gathers it, and three writers give
// it as a page, as JSON and as CSV. Each writer keeps users' text as text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "report/health.h"
#include "report/table_record.h"

namespace weir::report {

struct Report {
  Period period;
  Time made = 0;
  AlarmRecord alarms;
  Health health;  // Of the part of the period that the log covers.
  std::vector<TableRecord> tables;
  std::vector<std::size_t> other_excursions;  // The places of those that no key of a table has.
  std::vector<std::string> caveats;           // Sentences on what it lacks.
};

// One with no tables, and nothing in `other_excursions`.
Result<Report> make_alarm_report(Archive& archive, const Period& period, Time now);
// With no `table` it has them all.
Result<Report> make_report(Archive& archive, const Period& period, std::string_view table,
                           Time now);

// One page with no script, which loads nothing.
std::string report_html(const Report& report);
std::string report_json(const Report& report);
std::string report_csv(const Report& report);

}  // namespace weir::report
