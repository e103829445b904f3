#include "report/health.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/plural.h"
#include "report/event_words.h"

namespace weir::report {
namespace {

// How a count changes at each time.
using Steps = std::map<Time, std::int64_t>;

double percent_of(auto part, auto whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

// `load` counts the alarms of the last interval.
void measure_floods(const Steps& load, Time until, Health& health) {
  std::int64_t count = 0;
  Time began = kNever;
  for (const auto& [time, step] : load) {
    count += step;
    health.peak = std::max(health.peak, static_cast<std::size_t>(count));
    if (began == kNever && std::cmp_greater(count, Health::kFloodStartsAbove)) {
      began = time;
      ++health.floods;
    } else if (began != kNever && std::cmp_less(count, Health::kFloodEndsBelow)) {
      health.in_flood += std::min(time, until) - std::exchange(began, kNever);
    }
  }
}

std::size_t highest_count(const Steps& steps) {
  std::int64_t count = 0;
  std::int64_t highest = 0;
  for (const auto& [time, step] : steps) {
    count += step;
    highest = std::max(highest, count);
  }
  return static_cast<std::size_t>(highest);
}

bool chatters(std::vector<Time>& raises) {
  std::ranges::sort(raises);
  for (std::size_t last = Health::kChatterRaises - 1; last < raises.size(); ++last) {
    if (raises[last] - raises[last + 1 - Health::kChatterRaises] < kMinute) {
      return true;
    }
  }
  return false;
}

void measure_stale(std::span<const Excursion> excursions, Time since, Time until, Health& health) {
  Steps stale;
  for (const Excursion& excursion : excursions) {
    const Time from = std::max(shifted(excursion.raised_at, Health::kStaleAfter), since);
    if (const Time to = std::min(excursion.cleared_at, until); from < to) {
      ++health.stale;
      ++stale[from];
      --stale[to];
    }
  }
  health.most_stale_at_once = highest_count(stale);
}

Measure severity_measure(const Health& health) {
  constexpr std::array kTargets{80.0, 15.0, 5.0};
  constexpr double kLeeway = 10;
  std::array<double, kTargets.size()> shares{};
  bool is_near = true;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    shares.at(i) = health.severity_percent(static_cast<plan::Severity>(i));
    is_near = is_near && std::abs(shares.at(i) - kTargets.at(i)) <= kLeeway;
  }
  return {"severity_spread",
          "Spread of info, warning and critical",
          std::nullopt,
          fmt::format("{:.0f}%, {:.0f}%, {:.0f}%", shares[0], shares[1], shares[2]),
          "about 80%, 15%, 5%",
          is_near,
          fmt::format("{}, {} and {} alarms", health.by_severity[0], health.by_severity[1],
                      health.by_severity[2])};
}

Measure acknowledgement_measure(const Health& health) {
  const std::optional<Duration> median = health.median_to_acknowledge();
  return {"time_to_acknowledge",
          "Time to acknowledge, median",
          median ? std::optional(to_seconds(*median)) : std::nullopt,
          median ? rounded_length(*median) : "none",
          "",
          std::nullopt,
          fmt::format("{} of {} acknowledged{}", health.to_acknowledge.size(), health.alarms,
                      median ? "; longest " + rounded_length(health.to_acknowledge.back()) : "")};
}

}  // namespace

double Health::alarms_per_interval() const {
  return static_cast<double>(alarms) * kInterval /
         static_cast<double>(std::max(observed, kInterval));
}

double Health::flood_percent() const { return percent_of(in_flood, observed); }

double Health::worst_percent() const {
  std::size_t sum = 0;
  for (const Source& source : worst) {
    sum += source.alarms;
  }
  return percent_of(sum, alarms);
}

double Health::severity_percent(plan::Severity severity) const {
  return percent_of(by_severity.at(static_cast<std::size_t>(severity)), alarms);
}

std::optional<Duration> Health::median_to_acknowledge() const {
  const std::size_t count = to_acknowledge.size();
  if (count == 0) {
    return std::nullopt;
  }
  return (to_acknowledge[(count - 1) / 2] + to_acknowledge[count / 2]) / 2;
}

Health measure_health(std::span<const Excursion> excursions, Time since, Time until) {
  Health health{.observed = std::max<Duration>(until - since, 0)};
  const auto is_within = [&](Time time) { return since <= time && time < until; };
  Steps load;
  std::map<std::pair<std::string, std::string>, std::vector<Time>> raises;
  for (const Excursion& each : excursions) {
    if (!is_within(each.raised_at)) {
      const bool was_held = each.raised_at == kNever && !each.held_by.empty();
      health.held_back += was_held && each.began < until && each.ended >= since ? 1 : 0;
      continue;
    }
    ++health.alarms;
    ++health.by_severity.at(static_cast<std::size_t>(each.severity));
    ++load[each.raised_at];
    --load[each.raised_at + Health::kInterval];
    raises[{each.alert, each.label()}].push_back(each.raised_at);
    if (const Action* action = each.acknowledgement()) {
      health.to_acknowledge.push_back(std::max<Duration>(action->at - each.raised_at, 0));
    }
  }
  std::ranges::sort(health.to_acknowledge);
  measure_floods(load, until, health);
  measure_stale(excursions, since, until, health);
  for (auto& [source, times] : raises) {
    health.worst.push_back({source.first, source.second, times.size()});
    if (chatters(times)) {
      health.chattering.push_back(health.worst.back());
    }
  }
  for (std::vector<Health::Source>* sources : {&health.worst, &health.chattering}) {
    std::ranges::stable_sort(*sources, std::greater<>(), &Health::Source::alarms);
  }
  health.worst.resize(std::min(health.worst.size(), Health::kWorstListed));
  return health;
}

std::vector<Measure> measures_of(const Health& health) {
  const double rate = health.alarms_per_interval();
  const double flood = health.flood_percent();
  const double worst = health.worst_percent();
  const std::size_t chattering = health.chattering.size();
  std::vector<Measure> measures = {
      {"alarms_per_10_minutes", "Alarms in 10 minutes, on average", rate,
       fmt::format("{:.{}f}", rate, rate > 0 && rate < 0.01 ? 4 : 2), "about 1, at most 2",
       rate <= 2, fmt::format("{} in all; at most {} in 10 minutes", health.alarms, health.peak)},
      {"flood_percent", "Time in flood", flood, fmt::format("{:.2f}%", flood), "under 1%",
       flood < 1,
       fmt::format("{}, {} in all; a flood starts above 10 in 10 minutes, and ends below 5",
                   counted(health.floods, "flood"), rounded_length(health.in_flood))},
      {"ten_worst_percent", "Share of the ten worst", worst, fmt::format("{:.1f}%", worst),
       "under 5%", worst < 5},
      {"chattering", "Chattering alarms", static_cast<double>(chattering),
       std::to_string(chattering), "none", chattering == 0, "3 raises in a minute"},
      {"stale", "Raised for over 24 hours", static_cast<double>(health.most_stale_at_once),
       std::to_string(health.most_stale_at_once), "under 5", health.most_stale_at_once < 5,
       fmt::format("the most at one time; {} in all", health.stale)},
      severity_measure(health),
      acknowledgement_measure(health)};
  for (Measure& measure : measures) {
    // A handful of alarms are all among the ten worst, and have no spread to speak of.
    const bool is_share = measure.name == "ten_worst_percent" || measure.name == "severity_spread";
    if (health.observed == 0 || (is_share && health.alarms <= Health::kWorstListed)) {
      measure.is_met.reset();
    }
  }
  return measures;
}

}  // namespace weir::report
