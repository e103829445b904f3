// How well the alarms serve those who get them, by the measures of ISA-18.2 and EEMUA 191.
//
// An alarm is an occurrence that was announced, and counts once, when it first was. So reminders,
// changes of severity and whatever stayed held back add nothing.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/alarm_record.h"

namespace weir::report {

struct Health {
  static constexpr Duration kInterval = 10 * kMinute;
  static constexpr std::size_t kFloodStartsAbove = 10;  // Alarms in the last kInterval.
  static constexpr std::size_t kFloodEndsBelow = 5;
  static constexpr std::size_t kWorstListed = 10;
  static constexpr std::size_t kChatterRaises = 3;  // Within a minute.
  static constexpr Duration kStaleAfter = kDay;

  // An alert for one key.
  struct Source {
    std::string alert;
    std::string key;
    std::size_t alarms = 0;
  };

  Duration observed = 0;
  std::size_t alarms = 0;
  std::size_t held_back = 0;  // Occurrences that were never announced.
  std::size_t peak = 0;       // The most alarms in any kInterval.
  std::size_t floods = 0;
  Duration in_flood = 0;
  std::vector<Source> worst;  // Both have those with the most alarms first.
  std::vector<Source> chattering;
  std::size_t stale = 0;
  std::size_t most_stale_at_once = 0;
  std::array<std::size_t, plan::kSeverityNames.size()> by_severity{};
  std::vector<Duration> to_acknowledge;  // Rising; one for each alarm that was acknowledged.

  // A shorter time than kInterval counts as a whole one.
  double alarms_per_interval() const;
  double flood_percent() const;
  double worst_percent() const;
  double severity_percent(plan::Severity severity) const;
  std::optional<Duration> median_to_acknowledge() const;
};

Health measure_health(std::span<const Excursion> excursions, Time since, Time until);

// A measure beside its target, in words.
struct Measure {
  std::string_view name;  // For programs.
  std::string_view title;
  std::optional<double> value;
  std::string value_text;
  std::string_view target;
  std::optional<bool> is_met;  // None if there is no target, or too little to judge by.
  std::string remark;
};

std::vector<Measure> measures_of(const Health& health);

}  // namespace weir::report
