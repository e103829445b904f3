#include "learn/season.h"

#include <algorithm>
#include <cmath>

#include "learn/numbers.h"

namespace weir::learn {
namespace {

// Over how many seasons the profile and the trend are averaged.
constexpr std::uint8_t kSeasonsRemembered = 4;
// The level follows over half a season, but no fewer slots than this.
constexpr double kLeastLevelSlots = 8;
constexpr double kFarOff = 3;  // Times the usual error.
constexpr std::uint64_t kUsualErrorOver = 24;

// Keeps the conversion defined however short the season and long the wait.
std::int64_t slot_at_or_before(double position) {
  return static_cast<std::int64_t>(std::floor(std::clamp(position, -1e15, 1e15)));
}

}  // namespace

std::optional<double> Season::expect(Time now, Duration ahead, Duration length) const {
  if (profile_.empty() || now - first_.front().time < length) {
    return std::nullopt;
  }
  // Between the nearest slots that have had a reading.
  const double wanted = position(now + ahead, length);
  std::int64_t before = slot_at_or_before(wanted);
  std::int64_t after = before + 1;
  for (std::size_t left = profile_.size(); profile_[place_of(before)].visits == 0; --before) {
    if (--left == 0) {
      return std::nullopt;
    }
  }
  while (profile_[place_of(after)].visits == 0) {
    ++after;
  }
  const double share = (wanted - static_cast<double>(before)) / static_cast<double>(after - before);
  return ((1 - share) * expected_in(before)) + (share * expected_in(after));
}

void Season::learn(double value, Time time, Duration length) {
  if (!profile_.empty()) {
    ++readings_;
    collect({time, value}, length);
    return;
  }
  const auto held = static_cast<std::size_t>(std::min<std::uint64_t>(readings_, first_.size() - 1));
  if (held > 0 && time <= first_[held - 1].time) {
    return;  // This reading says nothing about the spacing of readings.
  }
  first_[held] = {time, value};
  if (++readings_ >= first_.size()) {
    lay_out(length);
    for (const Reading& reading : first_) {
      collect(reading, length);
    }
  }
}

void Season::shift(Duration step) {
  for (Reading& reading : first_) {
    reading.time = std::clamp(reading.time + step, kFirstTime, kLastTime);
  }
}

void Season::lay_out(Duration length) {
  std::array<Duration, 3> gaps{};
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    gaps[i] = std::max<Duration>(first_[i + 1].time - first_[i].time, 1);
  }
  std::ranges::sort(gaps);
  const Duration gap = gaps[gaps.size() / 2];
  const std::int64_t a_season = std::max<std::int64_t>((length + (gap / 2)) / gap, 1);
  const std::int64_t a_slot = 1 + ((a_season - 1) / std::int64_t{kMostSlots});
  profile_.resize(static_cast<std::size_t>(a_season / a_slot));
  lead_ = 0.5 - (0.5 / static_cast<double>(a_slot));
}

// The position is counted in slots; a whole number is the middle of one.
double Season::position(Time time, Duration length) const {
  const auto elapsed = static_cast<double>(time - first_.front().time);
  return (elapsed * slots() / static_cast<double>(length)) - lead_;
}

std::size_t Season::place_of(std::int64_t slot) const {
  const std::int64_t places = std::ssize(profile_);
  return static_cast<std::size_t>(((slot % places) + places) % places);
}

double Season::expected_in(std::int64_t slot) const {
  const Place& place = profile_[place_of(slot)];
  return level_ + place.value + (trend_ * static_cast<double>(slot - place.slot));
}

void Season::collect(const Reading& reading, Duration length) {
  const std::int64_t slot = slot_at_or_before(position(reading.time, length) + 0.5);
  if (slot > slot_) {
    if (count_ > 0) {
      close_slot();
    }
    slot_ = slot;
    sum_ = 0;
    count_ = 0;
  }
  sum_ += reading.value;
  count_ += 1;
}

void Season::close_slot() {
  if (!settled() && second_season_ > 0 && slot_ >= second_season_ + std::ssize(profile_)) {
    settle();
  }
  const double seen = sum_ / count_;
  Place& place = profile_[place_of(slot_)];
  const double span = std::max(static_cast<double>(slot_ - place.slot), slots());
  if (place.visits == 0) {
    place = {.value = seen - level_, .slot = slot_, .visits = 1};
  } else if (settled()) {
    revise(place, seen, span);
  } else {
    second_season_ = second_season_ > 0 ? second_season_ : slot_;
    place.slope = (seen - place.value) / span;
    place.visits = 2;
  }
}

// The first two seasons are compared as wholes, by medians, so that a few odd slots bend nothing.
void Season::settle() {
  const auto median_of = [&](const auto& measure) {
    std::vector<double> all;
    for (const Place& place : profile_) {
      if (place.visits > 1) {
        all.push_back(measure(place));
      }
    }
    std::ranges::sort(all);
    return all.empty() ? 0 : (all[all.size() / 2] + all[(all.size() - 1) / 2]) / 2;
  };
  const auto error_of = [&](const Place& place) { return (place.slope - trend_) * slots(); };
  trend_ = median_of([](const Place& place) { return place.slope; });
  usual_error_ = median_of([&](const Place& place) { return std::abs(error_of(place)); });
  for (Place& place : profile_) {
    if (place.visits > 1) {
      place.value += bounded(error_of(place)) / 2;
      place.miss = miss_of(error_of(place));
    }
  }
  errors_ = profile_.size();
}

// A slot that is far off once changes little. If it is far off in two seasons running, the profile
// takes the new value.
void Season::revise(Place& place, double seen, double span) {
  const double expected = expected_in(slot_);
  const double error = bounded(seen - expected);
  const Miss miss = miss_of(seen - expected);
  const bool habit = miss != kNone && miss == place.miss;
  blend(usual_error_, std::abs(usual_error_ > 0 ? error : seen - expected), kUsualErrorOver,
        kUsualErrorOver);
  blend(trend_, trend_ + (error / span), ++errors_, kSeasonsRemembered * profile_.size());
  level_ += error / std::max(slots() / 2, kLeastLevelSlots);

  const auto visits =
      static_cast<std::uint8_t>(std::min(place.visits + 1, int{kSeasonsRemembered}));
  const double learned = habit ? seen : expected + (error / visits);
  place = {
      .value = learned - level_, .slot = slot_, .visits = visits, .miss = habit ? kNone : miss};
}

double Season::bounded(double error) const {
  return std::max(std::min(error, kFarOff * usual_error_), -kFarOff * usual_error_);
}

Season::Miss Season::miss_of(double error) const {
  if (bounded(error) == error) {
    return kNone;
  }
  return error > 0 ? kAbove : kBelow;
}

}  // namespace weir::learn
