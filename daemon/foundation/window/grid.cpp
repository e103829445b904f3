#include "window/grid.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>

namespace weir::window {
namespace {

constexpr Duration kAverageYear = 31'556'952 * kSecond;
constexpr std::array<Duration, 6> kUnitLengths{
    kHour, kDay, 7 * kDay, kAverageYear / 12, kAverageYear, kAverageYear / 4};

// That day of the month that is so many after January 1970, or else its last.
CivilTime day_of_month(std::int64_t months, int day) {
  const std::int64_t years = floor_div(months, 12);
  CivilTime civil{.year = static_cast<int>(1970 + years),
                  .month = static_cast<int>(1 + months - (years * 12))};
  const auto last = std::chrono::year(civil.year) / civil.month / std::chrono::last;
  civil.day = std::min(day, static_cast<int>(static_cast<unsigned>(last.day())));
  return civil;
}

}  // namespace

Grid::Grid(Duration size, Duration every, Duration offset)
    : size_(size), every_(every), offset_(offset), overlap_((size - 1) / every) {
  find_limits();
}

Grid::Grid(CalendarUnit unit, TimeZone zone, Duration offset, CalendarStart starts)
    : size_(kUnitLengths[static_cast<std::size_t>(unit)]),
      every_(size_),
      offset_(offset),
      unit_(unit),
      zone_(zone),
      starts_(starts) {
  find_limits();
}

void Grid::find_limits() {
  lowest_ = floor_div(kFirstTime - size_ - offset_, every_) - 2;
  highest_ = floor_div(kLastTime + size_, every_) + 2;
}

[[gnu::noinline]] Time Grid::local_start(WindowId id) const {
  if (unit_ == CalendarUnit::kHour) {
    // Counted in UTC, so that an hour that a wall shows twice is two windows.
    const Duration lag = offset_ - zone_.local(id * kHour).utc_offset;
    return (id * kHour) + lag - (floor_div(lag, kHour) * kHour);
  }
  CivilTime civil;
  const auto count = static_cast<int>(id);
  if (unit_ == CalendarUnit::kDay) {
    civil.day += count;
  } else if (unit_ == CalendarUnit::kWeek) {
    civil.day += (7 * count) - 3;  // 1970 began on a Thursday.
  } else {
    const std::int64_t months_each = size_ / (kAverageYear / 12);
    civil = day_of_month((id * months_each) + starts_.month - 1, starts_.day);
  }
  civil.day += static_cast<int>(offset_ / kDay);
  civil.second = static_cast<int>(offset_ % kDay / kSecond);
  return zone_.instants(civil).earlier + (offset_ % kSecond);
}

[[gnu::noinline]] WindowId Grid::local_window(Time time) const {
  WindowId id = floor_div(time - offset_, every_);
  while (local_start(id) > time) {
    --id;
  }
  while (local_start(id + 1) <= time) {
    ++id;
  }
  return id;
}

}  // namespace weir::window
