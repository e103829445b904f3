#include "explain/alarm_score.h"

#include <algorithm>
#include <utility>

namespace weir::explain {
namespace {

// An alarm belongs to trouble that is within so many times `long_from` of it.
constexpr Duration kAlarmReach = 4;

std::vector<Period> long_excursions(const std::vector<Period>& crossings, Duration long_from) {
  std::vector<Period> found;
  for (std::size_t first = 0; first < crossings.size();) {
    Duration lead = crossings[first].length();  // Of the time true over the time false.
    Duration peak = lead;
    std::size_t last = first;
    for (std::size_t next = first + 1; next < crossings.size(); ++next) {
      lead -= crossings[next].from - crossings[next - 1].until;
      if (lead <= 0 || peak - lead > long_from / 3) {
        break;
      }
      lead += crossings[next].length();
      if (lead >= peak) {
        peak = lead;
        last = next;
      }
    }
    if (const Period excursion{crossings[first].from, crossings[last].until};
        excursion.length() >= long_from) {
      found.push_back(excursion);
    }
    first = last + 1;
  }
  return found;
}

// The place of the first period that ends after `time`.
std::size_t first_ending_after(const std::vector<Period>& periods, Time time) {
  return static_cast<std::size_t>(std::ranges::upper_bound(periods, time, {}, &Period::until) -
                                  periods.begin());
}

}  // namespace

std::uint64_t AlarmScore::missed() const {
  return static_cast<std::uint64_t>(
      std::ranges::count_if(delays, [](const auto& delay) { return !delay; }));
}

std::optional<Duration> AlarmScore::worst_delay() const {
  return delays.empty() ? std::nullopt : *std::ranges::max_element(delays);
}

std::optional<Duration> AlarmScore::worst_delay_added_to(const AlarmScore& other) const {
  std::optional<Duration> worst;
  for (std::size_t i = 0; i < delays.size(); ++i) {
    if (delays[i] && other.delays[i]) {
      worst = std::max(worst, std::optional(*delays[i] - *other.delays[i]));
    }
  }
  return worst;
}

KeyConduct::KeyConduct(std::vector<Period> crossings, Duration long_from, std::size_t first_number)
    : crossings_(std::move(crossings)),
      excursions_(long_excursions(crossings_, long_from)),
      long_from_(long_from),
      first_number_(first_number) {}

bool KeyConduct::is_noise(std::size_t crossing) const {
  const Period& own = crossings_[crossing];
  const bool has_neighbour =
      (crossing > 0 && own.from - crossings_[crossing - 1].until < long_from_) ||
      (crossing + 1 < crossings_.size() && crossings_[crossing + 1].from - own.until < long_from_);
  return own.length() <= std::min(kMinute, long_from_) ||
         (has_neighbour && own.length() < long_from_ / 3);
}

void KeyConduct::judge(Period alarm, Time end, AlarmScore& score) const {
  const Duration reach = kAlarmReach * long_from_;
  ++score.alarms;
  // The trouble that the alarm stands for goes on through whatever follows within its reach.
  Time trouble_until = alarm.from;
  bool is_noisy = true;
  for (std::size_t i = first_ending_after(crossings_, alarm.from - 1);
       i < crossings_.size() && crossings_[i].from <= std::min(alarm.until, trouble_until + reach);
       ++i) {
    if (!is_noise(i)) {
      trouble_until = crossings_[i].until;
      is_noisy = is_noisy && crossings_[i].from > alarm.from;
    }
  }
  bool announces = false;
  bool repeats = false;
  bool is_early = false;
  for (std::size_t i = first_ending_after(excursions_, alarm.from - 1);
       i < excursions_.size() &&
       excursions_[i].from <= std::min(alarm.until, trouble_until + reach);
       ++i) {
    std::optional<Duration>& delay = score.delays[first_number_ + i];
    if (delay) {
      repeats = true;
    } else {
      is_early = is_early || (!announces && excursions_[i].from - alarm.from > long_from_);
      announces = true;
      delay = std::max<Duration>(alarm.from - excursions_[i].from, 0);
    }
    trouble_until = std::max(trouble_until, excursions_[i].until);
  }
  // Noise that keeps an alarm raised until real trouble comes has still raised a false one.
  const bool is_chatter = announces ? is_early && is_noisy && !repeats : repeats || is_noisy;
  score.chatter += is_chatter ? 1 : 0;
  // Nothing shows that an alarm which the past leaves raised would ever clear.
  const Duration grace = alarm.until < end ? reach : long_from_;
  score.stale += alarm.until - trouble_until > grace ? 1 : 0;
}

}  // namespace weir::explain
