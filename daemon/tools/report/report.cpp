#include "report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace weir::report {
namespace {

std::vector<std::size_t> unclaimed_excursions(const Report& report) {
  std::vector<bool> is_claimed(report.alarms.excursions.size());
  for (const TableRecord& table : report.tables) {
    for (const KeyRecord& key : table.keys) {
      for (const std::size_t place : key.excursions) {
        is_claimed[place] = true;
      }
    }
  }
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < is_claimed.size(); ++place) {
    if (!is_claimed[place]) {
      places.push_back(place);
    }
  }
  return places;
}

std::vector<std::string> caveats_of(const Report& report, const Archive& archive) {
  std::vector<std::string> caveats;
  if (const Time begins = report.alarms.log_begins; begins >= report.period.until()) {
    caveats.emplace_back("The alarm log has nothing from this period, so its alarms are unknown.");
  } else if (begins > report.period.since()) {
    caveats.push_back(
        fmt::format("The alarm log begins at {}. Alarms before then are unknown, and the health "
                    "of the alarm system is measured from then.",
                    report.period.time_text(begins)));
  }
  for (const Change& change : report.alarms.changes) {
    if (change.event == "entries_lost") {
      caveats.push_back(fmt::format("The alarm log has a gap before {}: {}.",
                                    report.period.time_text(change.at), change.details));
    }
  }
  if (!archive.is_complete()) {
    caveats.emplace_back("Too many rows or entries wait to be written; some of them are left out.");
  }
  return caveats;
}

}  // namespace

Result<Report> make_alarm_report(Archive& archive, const Period& period, Time now) {
  Result<AlarmRecord> alarms = read_alarm_record(archive, period);
  if (!alarms) {
    return alarms.error();
  }
  Report report{.period = period, .made = now, .alarms = std::move(*alarms)};
  report.health = measure_health(
      report.alarms.excursions,
      std::clamp(report.alarms.log_begins, period.since(), period.until()), period.until());
  report.caveats = caveats_of(report, archive);
  return report;
}

Result<Report> make_report(Archive& archive, const Period& period, std::string_view table,
                           Time now) {
  const Result<const TableSubject*> only = table.empty() ? nullptr : archive.table(table);
  if (!only) {
    return only.error();
  }
  Result<Report> report = make_alarm_report(archive, period, now);
  if (!report) {
    return report;
  }
  for (const TableSubject& subject : archive.tables()) {
    if (*only != nullptr && *only != &subject) {
      continue;
    }
    Result<TableRecord> record = read_table_record(archive, subject, period, report->alarms);
    if (!record) {
      return record.error();
    }
    report->tables.push_back(std::move(*record));
  }
  report->other_excursions = unclaimed_excursions(*report);
  return report;
}

}  // namespace weir::report
