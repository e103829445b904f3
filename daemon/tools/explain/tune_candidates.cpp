#include "explain/tune_candidates.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>

namespace weir::explain {
namespace {

constexpr std::array kRaiseWaits{Duration{0},  10 * kSecond, 20 * kSecond, 30 * kSecond,
                                 kMinute,      2 * kMinute,  3 * kMinute,  5 * kMinute,
                                 10 * kMinute, 15 * kMinute, 30 * kMinute, kHour};
constexpr std::array kClearWaits{kMinute, 5 * kMinute, 15 * kMinute, kHour};

// The next of ..., 0.5, 1, 2, 5, 10, ...
double round_up(double number) {
  const double decade = std::pow(10, std::floor(std::log10(number)));
  for (const double step : {1, 2, 5}) {
    if (number <= step * decade * (1 + 1e-9)) {
      return step * decade;
    }
  }
  return 10 * decade;
}

// One that most of the scatter stays within, and one that is well beyond all but the wildest.
std::vector<double> band_widths(std::vector<double> margins) {
  std::erase(margins, 0.0);
  if (margins.empty()) {
    return {};
  }
  std::ranges::sort(margins);
  const double narrow = round_up(margins[margins.size() * 3 / 4]);
  return {narrow, round_up(2 * std::max(narrow, margins[margins.size() * 19 / 20]))};
}

std::vector<AlertVariant> ways_to_clear(const TunedAlert& tuned, Duration long_from,
                                        std::vector<double> margins) {
  std::vector<AlertVariant> ways(1);
  for (const Duration wait : kClearWaits) {
    if (wait > tuned.level().clear_for && wait <= long_from) {
      ways.push_back({.clear_for = wait});
    }
  }
  for (const double width : band_widths(std::move(margins))) {
    const std::optional<std::string> clear = tuned.clear_with_band(width);
    if (clear && (!tuned.level().clear || *clear != tuned.level().clear->text())) {
      ways.push_back({.clear = clear});
    }
  }
  return ways;
}

}  // namespace

std::vector<Candidate> list_candidates(const TunedAlert& tuned, Duration long_from,
                                       std::vector<double> margins) {
  // No value is the wait as it is written, which may be an expression.
  std::set<std::optional<Duration>> waits{std::nullopt};
  const bool is_fixed =
      tuned.alert->find_computed(plan::AlertSetting::Kind::kFor, tuned.level_index) == nullptr;
  for (const Duration wait : kRaiseWaits) {
    if (wait < long_from && (!is_fixed || wait != tuned.level().raise_after)) {
      waits.insert(wait);
    }
  }
  const std::vector<AlertVariant> ways = ways_to_clear(tuned, long_from, std::move(margins));
  std::vector<Candidate> candidates;
  for (const std::optional<Duration> wait : waits) {
    for (const AlertVariant& way : ways) {
      candidates.push_back({way});
      candidates.back().variant.raise_after = wait;
    }
  }
  std::ranges::stable_sort(std::span(candidates).subspan(1), {}, [&](const Candidate& each) {
    return each.variant.raise_after.value_or(tuned.level().raise_after);
  });
  return candidates;
}

const Candidate* choose_candidate(const TunedAlert& tuned, std::span<const Candidate> candidates) {
  const AlarmScore& present = candidates.front().score;
  const Duration present_wait = tuned.level().raise_after;
  const Candidate* chosen = nullptr;
  for (const Candidate& each : candidates) {
    // Somebody chose the present wait, perhaps for a reason that this past does not show.
    const bool qualifies = each.score.chatter == 0 && each.score.missed() == 0 &&
                           each.score.stale <= present.stale &&
                           each.score.alarms <= present.alarms &&
                           each.variant.raise_after.value_or(present_wait) >= present_wait;
    if (qualifies &&
        (chosen == nullptr || each.score.worst_delay() < chosen->score.worst_delay())) {
      chosen = &each;
    }
  }
  return present.chatter > 0 ? chosen : nullptr;
}

bool is_best_of_its_wait(const Candidate& candidate, std::span<const Candidate> candidates) {
  const auto rank = [&](const Candidate& each) {
    return std::tuple(each.variant.raise_after != candidate.variant.raise_after,
                      each.score.missed(), each.score.stale, each.score.chatter);
  };
  return &*std::ranges::min_element(candidates, {}, rank) == &candidate;
}

}  // namespace weir::explain
